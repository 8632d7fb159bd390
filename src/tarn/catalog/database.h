// The catalog's database, which several processes use at once. Its transactions run one at a time,
// so the code above needs no other lock. Statements are in the SQL that SQLite and PostgreSQL
// share, with `?` or `?1` for parameters. Thread-safe.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tarn/table/value.h"

namespace tarn {

class Database {
 public:
  // `address` is a PostgreSQL URI, or the path of a SQLite file, which is created if it is missing.
  static std::unique_ptr<Database> Open(const std::string& address);

  virtual ~Database() = default;

  // For messages. It holds no password.
  virtual const std::string& name() const = 0;
  // Whether processes on other machines may use it too.
  virtual bool is_shared() const = 0;

  // Runs one statement. Parameters and results are integers, text or null.
  virtual std::vector<Values> Run(std::string_view sql, const Values& parameters = {}) = 0;

  // Runs `work` while holding the write lock, and commits unless it throws. Throws kCommitUnknown
  // if the commit may have happened all the same. Inside another transaction it is a part of that.
  virtual void Transact(const std::function<void()>& work) = 0;
  // Runs one statement through Transact.
  std::vector<Values> Write(std::string_view sql, const Values& parameters);

  // Gives the rows of all queries as of one moment, a page at a time, with their query's index.
  using PageSink = std::function<void(size_t query, std::span<const Values> rows)>;
  virtual void Scan(std::span<const std::string> queries, const PageSink& take) = 0;

  // A number that changes whenever any process has written to the database, and perhaps more often.
  virtual int64_t Generation() = 0;

  virtual bool HasTable(const std::string& table) = 0;
  virtual bool HasColumn(const std::string& table, const std::string& column) = 0;
  // Runs a statement that changes the schema, and is written for SQLite.
  virtual void Define(std::string_view sql) = 0;
  // Makes generated ids go on after those that were inserted with their rows.
  virtual void CatchUpIds() {}

  // SQL for the text of `expression`, to be compared or ordered in any ASCII letter case.
  virtual std::string Folded(std::string_view expression) const = 0;
  // The condition that two columns hold the parameters 1 and 2, in any letter case.
  std::string IsNamed(std::string_view space_column, std::string_view name_column) const;
};

bool IsPostgresUri(std::string_view address);

}  // namespace tarn
