// Small results of queries, for as long as nobody has written to their database. Asking SQLite
// takes a dozen system calls to lock and unlock the file; checking that it is unchanged takes one.
// Not thread-safe.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "tarn/table/value.h"
struct sqlite3;

namespace tarn {

class ResultCache {
 public:
  // The connection owns it.
  static ResultCache& Of(sqlite3* connection);

  static std::string KeyOf(std::string_view sql, const Values& parameters);

  // Null unless it is known, and the database is unchanged.
  const std::vector<Values>* Find(const std::string& key) const;
  // Call while the transaction that read `rows` is still open.
  void Add(const std::string& key, const std::vector<Values>& rows);

 private:
  explicit ResultCache(sqlite3* connection) : connection_(connection) {}

  std::optional<uint32_t> ChangeCounter() const;

  sqlite3* connection_;
  std::optional<uint32_t> counter_;
  std::unordered_map<std::string, std::vector<Values>> results_;
};

}  // namespace tarn
