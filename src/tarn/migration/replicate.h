// Keeps a copy of a table, with its history, in another warehouse.
#pragma once

#include "tarn/service/warehouse.h"
#include "tarn/storage/mirror.h"

namespace tarn::migration {

struct ReplicaReport {
  TableName name;
  std::string location;
  int64_t snapshots = 0;
  Mirror::Totals totals;
};

// The replica is a registered, read-only table. Each run copies what it lacks, and then deletes
// what the table no longer has.
ReplicaReport Replicate(Warehouse& from, const TableName& table, Warehouse& to, const TableName& as,
                        const std::stop_token& stop);

// Says that the replicas in that warehouse are gone, or have become tables of their own. Returns
// their locations.
std::vector<std::string> ForgetReplicas(Warehouse& from, const TableName& table,
                                        const Warehouse& to);

}  // namespace tarn::migration
