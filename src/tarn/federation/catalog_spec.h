// How to reach another catalog.
#pragma once

#include "tarn/base/setting.h"
#include "tarn/catalog/remote_catalog.h"

namespace tarn::federation {

struct CatalogSpec {
  enum Kind { kRest, kGlue };

  Kind kind = kRest;
  std::string uri;        // Of Glue, empty for AWS's own.
  std::string warehouse;  // A REST catalog's word for it, or where Glue's new tables go.
  std::string ca_file;
  std::string region;
  std::string catalog_id;  // Of Glue, in another account.

  // At most one way to sign in to a REST catalog.
  std::optional<Setting> credential;  // CLIENT_ID:SECRET for OAuth2.
  std::optional<Setting> token;
  std::string signing_name;  // The AWS service, for Signature Version 4.
  std::string oauth_uri;
  std::string scope;

  AttachOptions options;
};

// `own` signs for AWS, and reaches the files that no lent keys cover. It sends no request.
std::unique_ptr<RemoteCatalog> ConnectRest(const CatalogSpec& spec,
                                           const std::shared_ptr<S3Service>& own);
std::unique_ptr<RemoteCatalog> ConnectGlue(const CatalogSpec& spec,
                                           const std::shared_ptr<S3Service>& own);

}  // namespace tarn::federation
