#include "tarn/catalog/sqlite.h"

#include <memory>

#include <sqlite3.h>

#include "tarn/base/error.h"

namespace tarn {
namespace {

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
  sqlite3_busy_timeout(handle_, 60'000);
  // A commit ends by deleting the journal, and only this level makes that durable.
  sqlite3_exec(handle_, "PRAGMA synchronous = EXTRA", nullptr, nullptr, nullptr);
}

Sqlite::~Sqlite() { sqlite3_close(handle_); }

std::vector<Values> Sqlite::Run(std::string_view sql, const Values& parameters) {
  const std::scoped_lock lock(mutex_);
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(handle_, sql.data(), static_cast<int>(sql.size()), &statement, nullptr) !=
      SQLITE_OK) {
    throw Failure(path_, handle_);
  }
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> finalizer(statement,
                                                                        sqlite3_finalize);
  for (int i = 1; const Value& parameter : parameters) {
    if (const auto* text = std::get_if<std::string>(&parameter)) {
      sqlite3_bind_text(statement, i, text->data(), static_cast<int>(text->size()), SQLITE_STATIC);
    } else if (!parameter.is_null()) {
      sqlite3_bind_int64(statement, i, parameter.as<int64_t>());
    }
    ++i;
  }
  std::vector<Values> rows;
  for (int status = 0; (status = sqlite3_step(statement)) != SQLITE_DONE;) {
    if (status != SQLITE_ROW) throw Failure(path_, handle_);
    Values& row = rows.emplace_back(sqlite3_column_count(statement));
    for (int i = 0; i < std::ssize(row); ++i) {
      const int type = sqlite3_column_type(statement, i);
      if (type == SQLITE_INTEGER) {
        row[i] = int64_t{sqlite3_column_int64(statement, i)};
      } else if (type != SQLITE_NULL) {
        row[i] = reinterpret_cast<const char*>(sqlite3_column_text(statement, i));
      }
    }
  }
  return rows;
}

void Sqlite::Transact(const std::function<void()>& work) {
  const std::scoped_lock lock(mutex_);
  Run("BEGIN IMMEDIATE");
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
