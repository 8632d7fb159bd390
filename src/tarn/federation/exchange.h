// One request to another catalog, and what its failure means.
#pragma once

#include "tarn/base/error.h"
#include "tarn/base/http_client.h"
#include "tarn/iceberg/schema_json.h"

namespace tarn::federation {

using iceberg::Json;

struct Answer {
  bool is_ok() const { return status / 100 == 2; }

  int status = 0;
  Json body;  // An empty object unless it is a JSON object.
};

// Repeats a request that was throttled, and one that reads after a server's fault. For one that
// has effects, a fault or a missing reply throws kCommitUnknown.
Answer Exchange(HttpCall call);

// Makes a reply of the wrong shape the catalog's fault, and not the caller's.
template <typename Read>
auto Understanding(const Read& read) {
  try {
    return read();
  } catch (const Json::exception& failure) {
    throw Error(ErrorKind::kUnavailable, "its reply cannot be understood: {}", failure.what());
  }
}

}  // namespace tarn::federation
