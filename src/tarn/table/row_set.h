// A set of row positions in one file.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace roaring {
class Roaring64Map;
}

namespace tarn {

class RowSet {
 public:
  RowSet();
  RowSet(RowSet&&) noexcept;
  RowSet& operator=(RowSet&&) noexcept;
  ~RowSet();

  // False if the position was there already.
  bool Add(int64_t position);
  void AddAll(const RowSet& other);
  bool Contains(int64_t position) const;
  int64_t size() const;
  // In ascending order.
  void ForEach(const std::function<void(int64_t)>& visit, int64_t from = 0,
               int64_t until = INT64_MAX) const;

  // The portable 64-bit Roaring format, which both Iceberg and Delta use.
  std::string Serialize() const;
  static RowSet Deserialize(std::string_view bytes);

 private:
  std::unique_ptr<roaring::Roaring64Map> bits_;
};

}  // namespace tarn
