// Lends a part of Tarn's access to S3 to a client: as short-lived keys, or a signature at a time.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tarn/storage/s3_service.h"

namespace tarn {

// Folders, as s3:// locations.
struct S3Scope {
  std::vector<std::string> readable;
  std::vector<std::string> writable;
  bool may_delete = false;  // In the writable ones.

  auto operator<=>(const S3Scope&) const = default;
};

struct StsSettings {
  std::string role;      // Stores other than AWS need none.
  std::string endpoint;  // Empty for the store's own, or AWS's.
  int seconds = 3600;
};

// Keys that can do nothing outside `scope`. The store's own logs show `holder`.
TemporaryKeys AssumeRole(S3Service& s3, const StsSettings& settings, const S3Scope& scope,
                         const std::string& holder);

// A request that a client wants to send to S3.
struct S3Request {
  std::string method;
  std::string uri;
  std::string region;
  std::map<std::string, std::vector<std::string>> headers;
  std::string body;  // Only of a batch delete.
};

struct S3Effect {
  bool writes = false;
  bool deletes = false;
  std::vector<std::string>
      locations;  // Objects, or for a listing the folder that holds all it shows.
};

// Throws kDenied unless the request goes to this S3, and only reads, lists, writes or deletes
// objects.
S3Effect EffectOf(const S3Service& s3, const S3Request& request);

// The request with the headers of Signature Version 4: by `keys`, or else by Tarn's own.
S3Request Sign(S3Service& s3, S3Request request, const std::optional<TemporaryKeys>& keys);

// The headers, as `Name: value`, that sign a request to another of AWS's services with Tarn's own
// credentials.
std::vector<std::string> SignForAws(S3Service& s3, const std::string& service,
                                    const std::string& region, const S3Request& request);

}  // namespace tarn
