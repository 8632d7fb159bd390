// Why a commit is refused, in the same words for every format and catalog.
#pragma once

#include <string_view>

#include "tarn/base/error.h"
#include "tarn/table/name.h"

namespace tarn {

inline Error TableGone(const TableName& name) {
  return NotFound("table {} does not exist any more: it was dropped or renamed", name.ToString());
}

inline Error ChangedSinceRead(const TableName& name) {
  return Conflict("{} has changed since it was read", name.ToString());
}

inline Error CommitRefused(const TableName& name, std::string_view reason) {
  return Conflict("cannot commit to {}: {}", name.ToString(), reason)
      .Hint("nothing was changed; run it again");
}

}  // namespace tarn
