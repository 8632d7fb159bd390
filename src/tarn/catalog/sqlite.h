// A connection to a SQLite file that several processes use at once. Thread-safe.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "tarn/table/value.h"

struct sqlite3;
struct sqlite3_stmt;

namespace tarn {

class Sqlite {
 public:
  // Creates the file if it is missing.
  explicit Sqlite(std::string path);
  Sqlite(const Sqlite&) = delete;
  Sqlite& operator=(const Sqlite&) = delete;
  ~Sqlite();

  // Runs one statement. Parameters and results are integers, text or null.
  std::vector<Values> Run(std::string_view sql, const Values& parameters = {});

  // Runs `work` while holding the write lock, and commits unless it throws. Throws kCommitUnknown
  // if the commit itself fails. Inside another transaction it is a part of that one.
  void Transact(const std::function<void()>& work);

  // A number that grows whenever any process has written to the database.
  int64_t Generation();

 private:
  sqlite3_stmt* Prepared(std::string_view sql);
  bool TryBegin();

  std::string path_;
  sqlite3* handle_ = nullptr;
  std::recursive_mutex mutex_;
  std::map<std::string, sqlite3_stmt*, std::less<>> statements_;
};

}  // namespace tarn
