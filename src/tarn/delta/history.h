// What the commits in a log say about themselves.
#pragma once

#include <span>

#include "tarn/delta/actions.h"
#include "tarn/table/table.h"

namespace tarn::delta {

struct Event {
  Version version;        // With Iceberg's word for its operation, or `metadata`.
  std::string operation;  // Delta's.
};
using EventPtr = std::shared_ptr<const Event>;

// `modified_ms` is the time of the commit's file.
EventPtr Summarize(int64_t version, const Actions& commit, int64_t modified_ms);

// The consecutive versions that a log has, up to one of them.
struct History {
  // The oldest version that can be replayed, and whose files no vacuum has taken.
  int64_t FirstRetained() const;
  // Null if the log does not have it.
  const Event* Find(int64_t version) const;
  // The version whose rows `version` went on from: the one before it, or the one that it restored.
  // Nothing if that is not known.
  std::optional<int64_t> Origin(int64_t version) const;

  std::vector<EventPtr> events;
  int64_t first_replayable = 0;
  std::string first_checkpoint;  // The file of that version's checkpoint, if it needs one.
};

}  // namespace tarn::delta
