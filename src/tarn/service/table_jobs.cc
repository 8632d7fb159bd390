#include "tarn/service/table_jobs.h"

#include "tarn/base/error.h"

namespace tarn {

CheckReport Check(Engine& engine, const Catalog& catalog, const TableName& name, bool deep,
                  const std::stop_token& stop) {
  catalog.caller().Require(Privilege::kSelect, name);
  TablePtr table;
  try {
    table = catalog.LoadTable(name);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorrupt) throw;
    return {.faults = {error.what()}};
  }
  return CheckTable(engine, *table, deep, stop);
}

}  // namespace tarn
