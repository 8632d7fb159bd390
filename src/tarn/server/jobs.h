// Maintenance on the dataset that a request names.
#pragma once

#include "tarn/maintenance/job.h"
#include "tarn/server/call.h"

namespace tarn::server {

// For work that reads only metadata and takes no time.
inline Job LookingJob(const Call& call) {
  return {call.services.warehouse.engine(), call.catalog, call.table(), Privilege::kSelect, {},
          call.services.warehouse.prices()};
}

// Runs `work` in a turn of the SQL service, until it ends or the caller goes away.
template <typename Work>
auto InJob(const Call& call, Privilege privilege, const Work& work) {
  std::invoke_result_t<Work, Job&> result;
  call.services.sql.WithEngine(call.catalog, call.http.is_abandoned,
                               [&](Engine& engine, const std::stop_token& stop) {
                                 Job job(engine, call.catalog, call.table(), privilege, stop,
                                         call.services.warehouse.prices());
                                 result = work(job);
                               });
  return result;
}

}  // namespace tarn::server
