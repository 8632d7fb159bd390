// The one commit that the steps staged on a table add up to.
#pragma once

#include "tarn/delta/snapshot.h"

namespace tarn::delta {

class Draft {
 public:
  explicit Draft(SnapshotPtr base) : base_(base), state_(std::move(base)) {}

  const SnapshotPtr& base() const { return base_; }
  // With the version that the commit would have, once there is a step.
  const SnapshotPtr& state() const { return state_; }
  const Actions& actions() const { return actions_; }
  int64_t version() const { return base_->version + 1; }

  // Throws if the table's rules forbid the step.
  void Add(const Actions& step, const TableName& name);

 private:
  void AddFiles(const Actions& step);

  SnapshotPtr base_;
  SnapshotPtr state_;
  Actions actions_;
  bool has_unrecorded_changes_ = false;
};

}  // namespace tarn::delta
