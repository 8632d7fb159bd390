// A connection to a SQLite file that several processes use at once. Thread-safe.
#pragma once

#include <map>
#include <mutex>

#include "tarn/catalog/database.h"

struct sqlite3;
struct sqlite3_stmt;

namespace tarn {

class Sqlite final : public Database {
 public:
  explicit Sqlite(std::string path);
  Sqlite(const Sqlite&) = delete;
  Sqlite& operator=(const Sqlite&) = delete;
  ~Sqlite() override;

  const std::string& name() const override { return path_; }
  bool is_shared() const override { return false; }
  std::vector<Values> Run(std::string_view sql, const Values& parameters = {}) override;
  void Transact(const std::function<void()>& work) override;
  void Scan(std::span<const std::string> queries, const PageSink& take) override;
  int64_t Generation() override;
  bool HasTable(const std::string& table) override;
  bool HasColumn(const std::string& table, const std::string& column) override;
  void Define(std::string_view sql) override { Run(sql); }
  std::string Folded(std::string_view expression) const override {
    return std::string(expression) + " COLLATE NOCASE";
  }

 private:
  sqlite3_stmt* Prepared(std::string_view sql);
  // Fewer than `most` only at the end of the result.
  std::vector<Values> Step(sqlite3_stmt* statement, size_t most);
  bool TryBegin();

  std::string path_;
  sqlite3* handle_ = nullptr;
  std::recursive_mutex mutex_;
  std::map<std::string, sqlite3_stmt*, std::less<>> statements_;
};

}  // namespace tarn
