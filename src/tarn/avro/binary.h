// Avro's binary encoding of values.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tarn/avro/schema.h"
#include "tarn/base/bytes.h"

namespace tarn::avro {

// Reads from bytes that it does not own. Throws kCorrupt rather than read past their end.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  bool done() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  int64_t Long() {
    uint64_t zigzag = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = Raw<uint8_t>();
      zigzag |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return static_cast<int64_t>(zigzag >> 1 ^ -(zigzag & 1));
    }
    Fail("an Avro number is too long");
  }
  std::string_view Fixed(size_t size) {
    if (size > rest_.size()) Fail("the Avro data is cut short");
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }
  std::string_view Bytes() { return Fixed(Long()); }
  template <typename T>
  T Raw() {
    return LoadLittle<T>(Fixed(sizeof(T)).data());
  }

  // The type of the value that comes next: `node`, or the branch of it that was written.
  const Node& Branch(const Node& node);
  void Skip(const Node& node);

  // These take a value of the given type, which may be a union, and check its kind.
  std::optional<int64_t> OptionalLong(const Node& node);
  std::optional<std::string> OptionalBytes(const Node& node);

  // Calls `read_item` with the item type, once for each item of an array. Null has no items.
  template <typename ReadItem>
  void Array(const Node& node, const ReadItem& read_item) {
    const Node& array = Branch(node);
    if (array.kind == Node::kNull) return;
    Expect(array.kind == Node::kArray && !array.children[0]->takes_no_bytes);
    Blocks([&] { read_item(*array.children[0]); });
  }

  // Calls `read_field` for each field of a record; one for which it returns false is skipped.
  template <typename ReadField>
  void Record(const Node& node, const ReadField& read_field) {
    const Node& record = Branch(node);
    Expect(record.kind == Node::kRecord || record.kind == Node::kNull);
    for (const RecordField& field : record.fields) {
      if (!read_field(field)) Skip(*field.type);
    }
  }

  // The framing that arrays and maps share.
  template <typename ReadItem>
  void Blocks(const ReadItem& read_item) {
    while (int64_t count = BlockCount()) {
      while (count-- > 0) read_item();
    }
  }

 private:
  [[noreturn]] static void Fail(const char* why);
  static void Expect(bool has_right_type);
  int64_t BlockCount();

  std::string_view rest_;
};

class Encoder {
 public:
  const std::string& bytes() const { return bytes_; }
  void Clear() { bytes_.clear(); }

  void Long(int64_t value);
  void Fixed(std::string_view bytes) { bytes_ += bytes; }
  void Bytes(std::string_view bytes) {
    Long(std::ssize(bytes));
    Fixed(bytes);
  }

  // Starts a union of null and another type, and returns `present`.
  bool Present(bool present) {
    Long(present ? 1 : 0);
    return present;
  }
  void OptionalLong(std::optional<int64_t> value) {
    if (Present(value.has_value())) Long(*value);
  }
  void OptionalBytes(const std::optional<std::string>& value) {
    if (Present(value.has_value())) Bytes(*value);
  }

  // Writes an array or a map.
  template <typename Items, typename WriteItem>
  void Array(Items&& items, const WriteItem& write_item) {
    if (const auto count = std::ranges::distance(items); count > 0) Long(count);
    for (const auto& item : items) write_item(item);
    Long(0);
  }

 private:
  std::string bytes_;
};

}  // namespace tarn::avro
