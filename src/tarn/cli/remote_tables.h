// The commands on one table, through a server.
#pragma once

#include "tarn/cli/api_client.h"
#include "tarn/maintenance/optimize.h"
#include "tarn/service/table_jobs.h"

namespace tarn::cli {

OptimizeReport Optimize(RemoteApi& api, const TableName& table, const OptimizeRequest& request,
                        const std::stop_token& stop);
CheckReport Check(RemoteApi& api, const TableName& table, bool deep, const std::stop_token& stop);
Pointer Register(RemoteApi& api, const TableName& table, const std::string& location,
                 RegisterOptions options);
void Undrop(RemoteApi& api, const TableName& table);

}  // namespace tarn::cli
