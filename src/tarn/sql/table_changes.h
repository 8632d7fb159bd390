// `table_changes('db.t', from [, to])`: the rows that a range of commits inserted, deleted and
// updated. Both ends are included, and each is a snapshot id, a ref or a timestamp.
#pragma once

#include <duckdb.hpp>

namespace tarn::sql {

void RegisterTableChanges(duckdb::DatabaseInstance& database);

}  // namespace tarn::sql
