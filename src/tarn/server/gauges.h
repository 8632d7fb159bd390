// The present state of tables, pipelines and alerts, in Prometheus's text format.
#pragma once

#include "tarn/server/services.h"

namespace tarn::server {

// Totals, and `with_names` also series for a bounded number of namespaces and pipelines.
std::string GaugesText(Services& services, bool with_names);

}  // namespace tarn::server
