#include "tarn/catalog/sqlite.h"

#include <chrono>
#include <memory>
#include <thread>

#include <sqlite3.h>

#include "tarn/base/clock.h"
#include "tarn/base/error.h"
#include "tarn/base/scope_exit.h"
#include "tarn/catalog/result_cache.h"

namespace tarn {
namespace {

constexpr int kPatienceMs = 60'000;

Error Failure(const std::string& path, sqlite3* handle) {
  const int code = sqlite3_errcode(handle);
  const bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
  return {damaged ? ErrorKind::kCorrupt : ErrorKind::kUnavailable, "cannot use the catalog {}: {}",
          path, sqlite3_errmsg(handle)};
}

}  // namespace

Sqlite::Sqlite(std::string path) : path_(std::move(path)) {
  if (sqlite3_open(path_.c_str(), &handle_) != SQLITE_OK) {
    const std::unique_ptr<sqlite3, int (*)(sqlite3*)> closer(handle_, sqlite3_close);
    throw Failure(path_, handle_);
  }
  sqlite3_busy_timeout(handle_, kPatienceMs);
  // A commit ends by deleting the journal, and only this level makes that durable.
  // Paths hold partition values, which must not outlast an erasure in free pages.
  sqlite3_exec(handle_,
               "PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON",
               nullptr, nullptr, nullptr);
}

Sqlite::~Sqlite() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(handle_);
}

sqlite3_stmt* Sqlite::Prepared(std::string_view sql) {
  if (const auto known = statements_.find(sql); known != statements_.end()) return known->second;
  const std::string text(sql);
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(handle_, text.c_str(), -1, &statement, nullptr) != SQLITE_OK)
    throw Failure(path_, handle_);
  return statements_[text] = statement;
}

std::vector<Values> Sqlite::Run(std::string_view sql, const Values& parameters) {
  const std::scoped_lock lock(mutex_);
  sqlite3_stmt* statement = Prepared(sql);
  if (sql.starts_with("SELECT") && sqlite3_get_autocommit(handle_) != 0) {
    ResultCache& cache = ResultCache::Of(handle_);
    const std::string key = ResultCache::KeyOf(sql, parameters);
    if (const auto* known = cache.Find(key)) return *known;
    Run("BEGIN");
    const ScopeExit end([&] { sqlite3_exec(handle_, "ROLLBACK", nullptr, nullptr, nullptr); });
    std::vector<Values> rows = Run(sql, parameters);
    cache.Add(key, rows);
    return rows;
  }
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> resetter(statement, sqlite3_reset);
  sqlite3_clear_bindings(statement);
  for (int i = 1; const Value& parameter : parameters) {
    if (const auto* text = std::get_if<std::string>(&parameter)) {
      sqlite3_bind_text(statement, i, text->data(), static_cast<int>(text->size()), SQLITE_STATIC);
    } else if (!parameter.is_null()) {
      sqlite3_bind_int64(statement, i, parameter.as<int64_t>());
    }
    ++i;
  }
  return Step(statement, SIZE_MAX);
}

std::vector<Values> Sqlite::Step(sqlite3_stmt* statement, size_t most) {
  std::vector<Values> rows;
  for (int status = 0; rows.size() < most && (status = sqlite3_step(statement)) != SQLITE_DONE;) {
    if (status != SQLITE_ROW) throw Failure(path_, handle_);
    Values& row = rows.emplace_back(sqlite3_column_count(statement));
    for (int i = 0; i < std::ssize(row); ++i) {
      const int type = sqlite3_column_type(statement, i);
      if (type == SQLITE_INTEGER) {
        row[i] = int64_t{sqlite3_column_int64(statement, i)};
      } else if (type != SQLITE_NULL) {
        const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, i));
        row[i] = std::string(text, sqlite3_column_bytes(statement, i));
      }
    }
  }
  return rows;
}

void Sqlite::Scan(std::span<const std::string> queries, const PageSink& take) {
  constexpr size_t kPageRows = 500;
  Transact([&] {
    for (size_t i = 0; i < queries.size(); ++i) {
      const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(Prepared(queries[i]),
                                                                            sqlite3_reset);
      for (size_t count = kPageRows; count == kPageRows;) {
        const std::vector<Values> rows = Step(statement.get(), kPageRows);
        count = rows.size();
        if (count > 0) take(i, rows);
      }
    }
  });
}

bool Sqlite::HasTable(const std::string& table) {
  return !Run("SELECT 1 FROM sqlite_master WHERE name = ?", {table}).empty();
}

bool Sqlite::HasColumn(const std::string& table, const std::string& column) {
  return !Run("SELECT 1 FROM pragma_table_info(?) WHERE name = ?", {table, column}).empty();
}

int64_t Sqlite::Generation() {
  const std::scoped_lock lock(mutex_);
  return Run("PRAGMA data_version")[0][0].as<int64_t>() + sqlite3_total_changes64(handle_);
}

bool Sqlite::TryBegin() {
  sqlite3_busy_timeout(handle_, 0);
  const int status = sqlite3_exec(handle_, "BEGIN IMMEDIATE", nullptr, nullptr, nullptr);
  sqlite3_busy_timeout(handle_, kPatienceMs);
  if (status != SQLITE_OK && status != SQLITE_BUSY) throw Failure(path_, handle_);
  return status == SQLITE_OK;
}

void Sqlite::Transact(const std::function<void()>& work) {
  std::unique_lock lock(mutex_);
  if (sqlite3_get_autocommit(handle_) == 0) return work();
  // Other threads go on reading while this one waits for another process.
  for (const Stopwatch waited; !TryBegin(); lock.lock()) {
    if (waited.Seconds() * 1000 > kPatienceMs) throw Failure(path_, handle_);
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  try {
    work();
    if (sqlite3_exec(handle_, "COMMIT", nullptr, nullptr, nullptr) != SQLITE_OK) {
      throw Error(ErrorKind::kCommitUnknown, "{}", Failure(path_, handle_).what());
    }
  } catch (...) {
    sqlite3_exec(handle_, "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace tarn
