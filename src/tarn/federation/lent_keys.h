// The S3 clients for the keys that a REST catalog vends, one for each table. Thread-safe.
#pragma once

#include "tarn/base/expiring_map.h"
#include "tarn/federation/rest_client.h"

namespace tarn::federation {

class LentKeys {
 public:
  LentKeys(std::shared_ptr<RestClient> client, std::string own_endpoint)
      : client_(std::move(client)), own_endpoint_(std::move(own_endpoint)) {}

  // For the reply that loaded or staged the table at `path`. Null if it lends no keys. The client
  // loads the table again once they have lived half their life.
  std::shared_ptr<S3Service> For(const std::string& path, const Json& reply);

 private:
  struct Loan;

  std::shared_ptr<RestClient> client_;
  std::string own_endpoint_;
  ExpiringMap<std::pair<std::shared_ptr<Loan>, std::shared_ptr<S3Service>>> loans_{3600, 128};
};

}  // namespace tarn::federation
