#pragma once

// A column that grows a value at a time, and can take back the values of a record that fails.

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tarn/parquet/batch.h"
#include "tarn/table/schema.h"

namespace tarn::payload {

bool IsUtf8(std::string_view text);

// Each Add throws kInvalidInput, naming the column, on a value that does not fit.
class Column {
 public:
  explicit Column(const Field& field, const std::string& prefix = "");
  static Column Struct(std::vector<Field> fields) {
    return Column({.type = Type::Struct(std::move(fields))});
  }

  const Type& type() const { return field_.type; }
  const std::string& path() const { return path_; }
  int64_t size() const { return std::ssize(is_valid_); }
  int64_t CountBytes() const;
  // A struct's stored fields, a list's element, or a map's key and value.
  std::vector<Column>& children() { return children_; }
  // In any letter case. `guess` is tried first. Null if there is none.
  Column* Find(std::string_view name, size_t guess = 0);

  void AddNull();
  void AddBool(bool value) { AddFixed<uint8_t>(value); }
  // To any column of numbers or times.
  void AddLong(int64_t value);
  void AddDouble(double value);
  void AddDecimal(Int128 unscaled);
  // Two's complement, big-endian.
  void AddDecimalBytes(std::string_view bytes);
  void AddBytes(std::string_view bytes);
  // For a string that is known to be UTF-8.
  void AddText(std::string_view text);
  void Add(const Value& primitive);
  // Makes what the children have got since the last row one struct, list or map.
  void End();
  // Adds a row that nobody will look at.
  void Pad();
  void Truncate(int64_t rows);

  bool is_last_null() const { return is_valid_.back() == 0; }
  // Of a primitive.
  Value Last() const;
  // Also starts again.
  std::shared_ptr<arrow::Array> Finish();

 private:
  template <typename T>
  void AddFixed(T value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof(T));
    is_valid_.push_back(1);
  }
  void AddEmpty(bool is_valid);
  void RequireRoom() const;
  void RefuseRepeatedKeys() const;

  Field field_;
  std::string path_;
  size_t width_;  // Zero unless all values have one size.
  int64_t most_rows_ = 0;
  std::vector<uint8_t> is_valid_;
  std::string bytes_;
  std::vector<int32_t> ends_;  // Empty, or with a first zero.
  std::vector<Column> children_;
  std::unordered_map<std::string, size_t> by_name_;
};

// Of these fields, from structs whose children have their names.
Batch BatchOf(std::span<const Field> fields,
              std::span<const std::shared_ptr<arrow::Array>> structs);

}  // namespace tarn::payload
