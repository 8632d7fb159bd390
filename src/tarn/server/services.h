// What the routes work with. All of it is thread-safe.
#pragma once

#include <memory>

#include "tarn/base/expiring_map.h"
#include "tarn/service/delegation.h"
#include "tarn/service/sign_in.h"
#include "tarn/service/sql_service.h"
#include "tarn/service/warehouse.h"
namespace tarn::iceberg {
class RestScan;
}

namespace tarn::server {

struct ServiceSettings {
  SignInSettings sign_in;
  DelegationSettings delegation;
  SqlLimits sql;
};

struct Services {
  Services(Warehouse& warehouse, const ServiceSettings& settings)
      : warehouse(warehouse),
        catalog(warehouse.catalog()),
        sign_in(catalog, settings.sign_in),
        delegation(warehouse.s3(), settings.delegation),
        sql(warehouse.engine().resources(), settings.sql) {}

  Warehouse& warehouse;
  const Catalog catalog;  // As the server itself.
  SignIn sign_in;
  Delegation delegation;
  SqlService sql;
  // By table UUID and plan id, and weighed by their files.
  ExpiringMap<std::shared_ptr<const iceberg::RestScan>> plans{30 * 60, 1'000'000};
  // Tables that an engine is writing to before their first commit, by principal and name. An
  // entry under its location ends that.
  ExpiringMap<FoundTable> staged{24 * 3600, 10'000};
};

}  // namespace tarn::server
