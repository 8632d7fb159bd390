// One connection to PostgreSQL, through libpq. Not thread-safe.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tarn/table/value.h"

struct pg_conn;
struct pg_result;

namespace tarn {

// The URI without its password and options. Throws if libpq cannot read it.
std::string DescribePostgres(const std::string& uri);
bool HoldsPassword(const std::string& uri);

class PostgresConnection {
 public:
  // `name` is for messages. Throws kUnavailable.
  PostgresConnection(const std::string& uri, std::string name);

  // As Database::Run.
  std::vector<Values> Run(std::string_view sql, const Values& parameters = {});
  // Several statements without parameters, in one round trip.
  void RunAll(const std::string& sql);

  bool is_broken() const;
  bool is_idle() const;

 private:
  std::vector<Values> RowsOf(pg_result* owned) const;

  std::string name_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> handle_;
};

}  // namespace tarn
