#include "tarn/catalog/database.h"

#include <fmt/format.h>

#include "tarn/catalog/postgres.h"
#include "tarn/catalog/sqlite.h"

namespace tarn {

std::unique_ptr<Database> Database::Open(const std::string& address) {
  if (IsPostgresUri(address)) return OpenPostgres(address);
  return std::make_unique<Sqlite>(address);
}

std::vector<Values> Database::Write(std::string_view sql, const Values& parameters) {
  std::vector<Values> rows;
  Transact([&] { rows = Run(sql, parameters); });
  return rows;
}

std::string Database::IsNamed(std::string_view space_column, std::string_view name_column) const {
  return fmt::format("{} = {} AND {} = {}", Folded(space_column), Folded("?1"), Folded(name_column),
                     Folded("?2"));
}

bool IsPostgresUri(std::string_view address) {
  return address.starts_with("postgres://") || address.starts_with("postgresql://");
}

}  // namespace tarn
