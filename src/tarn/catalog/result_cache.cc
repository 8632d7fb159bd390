#include "tarn/catalog/result_cache.h"

#include <array>

#include <sqlite3.h>

#include "tarn/base/bytes.h"

namespace tarn {

ResultCache& ResultCache::Of(sqlite3* connection) {
  constexpr const char* kName = "tarn_results";
  auto* cache = static_cast<ResultCache*>(sqlite3_get_clientdata(connection, kName));
  if (cache != nullptr) return *cache;
  cache = new ResultCache(connection);
  const auto destroy = [](void* own) { delete static_cast<ResultCache*>(own); };
  if (sqlite3_set_clientdata(connection, kName, cache, destroy) != SQLITE_OK)
    throw std::bad_alloc();
  return *cache;
}

std::string ResultCache::KeyOf(std::string_view sql, const Values& parameters) {
  return std::string(sql) + '\0' + TupleKey(parameters);
}

// Every commit of every process raises this field of the file's header before it ends, except in
// WAL mode. It is read through SQLite's descriptor, since closing another would drop its locks.
std::optional<uint32_t> ResultCache::ChangeCounter() const {
  constexpr size_t kJournalMode = 18;
  constexpr size_t kCounter = 24;
  sqlite3_file* file = nullptr;
  sqlite3_file_control(connection_, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
  std::array<char, kCounter + 4> header{};
  if (file == nullptr || file->pMethods == nullptr ||
      file->pMethods->xRead(file, header.data(), header.size(), 0) != SQLITE_OK ||
      header[kJournalMode] != 1)
    return std::nullopt;
  return LoadLittle<uint32_t>(&header[kCounter]);
}

const std::vector<Values>* ResultCache::Find(const std::string& key) const {
  const auto found = results_.find(key);
  return found != results_.end() && ChangeCounter() == counter_ ? &found->second : nullptr;
}

void ResultCache::Add(const std::string& key, const std::vector<Values>& rows) {
  const auto counter = ChangeCounter();
  if (counter != counter_ || results_.size() >= 10'000) results_.clear();
  counter_ = counter;
  size_t bytes = key.size();
  for (const Values& row : rows) bytes += row.size() * sizeof(Value) + TupleKey(row).size();
  if (counter && bytes <= 4096) results_[key] = rows;
}

}  // namespace tarn
