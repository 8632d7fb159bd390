// The state of a table at one version. Immutable.
#pragma once

#include <span>

#include "tarn/delta/definition.h"

namespace tarn::delta {

inline constexpr const char* kClusteringDomain = "delta.clustering";

struct Snapshot {
  bool is_blank() const { return files.empty() && tombstones.empty(); }
  std::vector<FieldId> clustering() const;

  int64_t version = -1;
  DefinitionPtr definition;
  std::vector<FileActionPtr> files;  // Oldest first.
  std::vector<FileActionPtr> tombstones;
  std::map<std::string, Transaction> transactions;
  std::map<std::string, Domain> domains;
};
using SnapshotPtr = std::shared_ptr<const Snapshot>;

// `base` after the commits, in their order.
SnapshotPtr Replay(const Snapshot& base, std::span<const Actions> commits, int64_t version);

}  // namespace tarn::delta
