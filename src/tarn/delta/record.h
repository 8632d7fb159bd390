// Reads actions from either of their forms: an object in a commit, or a row of a checkpoint.
#pragma once

#include <functional>

#include "tarn/delta/actions.h"

namespace tarn::delta {

// A member that is missing, null or of another kind gives nothing.
class Record {
 public:
  virtual ~Record() = default;

  virtual std::optional<std::string> Text(std::string_view name) const = 0;
  virtual std::optional<int64_t> Number(std::string_view name) const = 0;
  virtual std::optional<bool> Flag(std::string_view name) const = 0;
  virtual std::vector<std::string> List(std::string_view name) const = 0;
  // Values that are no strings come as JSON.
  virtual Entries Map(std::string_view name) const = 0;
  virtual void With(std::string_view name,
                    const std::function<void(const Record&)>& read) const = 0;
  // The statistics of an `add` that has them only as a struct, as JSON.
  virtual std::string ParsedStatistics() const { return ""; }
};

// Ignores an unknown kind, as the protocol asks.
void ReadAction(std::string_view kind, const Record& action, Actions& into);

}  // namespace tarn::delta
