// What the routes work with. All of it is thread-safe.
#pragma once

#include <memory>

#include "tarn/base/expiring_map.h"
#include "tarn/maintenance/file_index.h"
#include "tarn/server/metrics.h"
#include "tarn/service/delegation.h"
#include "tarn/service/sign_in.h"
#include "tarn/service/sql_service.h"
#include "tarn/service/survey.h"
#include "tarn/service/warehouse.h"

namespace tarn::iceberg {
class RestScan;
}

namespace tarn::server {

inline constexpr int kPlanSeconds = 30 * 60;

struct ServiceSettings {
  SignInSettings sign_in;
  DelegationSettings delegation;
  SqlLimits sql;
  std::string console_folder;
};

struct Services {
  Services(Warehouse& warehouse, const ServiceSettings& settings)
      : warehouse(warehouse),
        catalog(warehouse.catalog_or_empty()),
        sign_in(catalog, settings.sign_in),
        delegation(warehouse.s3(), settings.delegation),
        sql(warehouse.engine().resources(), settings.sql),
        survey(catalog, warehouse.engine(), warehouse.prices()),
        is_open(settings.sign_in.is_open),
        console_folder(settings.console_folder) {}

  Warehouse& warehouse;
  const Catalog catalog;  // As the server itself.
  SignIn sign_in;
  Delegation delegation;
  SqlService sql;
  Survey survey;
  Metrics metrics;
  const bool is_open;
  const std::string console_folder;
  std::string peer_url;  // At which other servers reach this one. Set it before the first request.
  std::mutex gauging;
  ExpiringMap<std::string> gauges{5, 2};
  // By table and snapshot, and weighed by their files.
  ExpiringMap<std::shared_ptr<const FileIndex>> file_indexes{10 * 60, 500'000};
  // By table location and plan id, and weighed by their files.
  ExpiringMap<std::shared_ptr<const iceberg::RestScan>> plans{kPlanSeconds, 1'000'000};
  // Tables that an engine is writing to before their first commit, by principal and name. An
  // entry under its location ends that.
  ExpiringMap<std::string> staged{24 * 3600, 10'000};
};

}  // namespace tarn::server
