#include "tarn/avro/binary.h"

#include "tarn/base/error.h"

namespace tarn::avro {

void Decoder::Fail(const char* why) { throw Corrupt("{}", why); }

void Decoder::Expect(bool has_right_type) {
  if (!has_right_type) throw Corrupt("an Avro value has an unexpected type");
}

int64_t Decoder::BlockCount() {
  const int64_t count = Long();
  if (count < 0) Long();  // A negative count is followed by the size in bytes.
  const uint64_t items = count < 0 ? -static_cast<uint64_t>(count) : count;
  if (items > rest_.size()) throw Corrupt("an Avro array is longer than its data");
  return static_cast<int64_t>(items);
}

const Node& Decoder::Branch(const Node& node) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): nodes belong to their schema.
  if (node.kind != Node::kUnion) return node;
  const auto index = static_cast<size_t>(Long());
  Expect(index < node.children.size());
  return *node.children[index];
}

void Decoder::Skip(const Node& node) {
  if (node.takes_no_bytes) return;
  switch (node.kind) {
    case Node::kNull: break;
    case Node::kBoolean: Fixed(1); break;
    case Node::kInt:
    case Node::kLong:
    case Node::kEnum: Long(); break;
    case Node::kFloat: Fixed(4); break;
    case Node::kDouble: Fixed(8); break;
    case Node::kBytes:
    case Node::kString: Bytes(); break;
    case Node::kFixed: Fixed(node.size); break;
    case Node::kUnion: Skip(Branch(node)); break;
    case Node::kRecord:
      for (const RecordField& field : node.fields) Skip(*field.type);
      break;
    case Node::kArray:
      // Counting such items one by one would take time that their bytes do not bound.
      if (node.children[0]->takes_no_bytes) {
        while (BlockCount() > 0) {
        }
        break;
      }
      [[fallthrough]];
    case Node::kMap:
      Blocks([&] {
        if (node.kind == Node::kMap) Bytes();
        Skip(*node.children[0]);
      });
  }
}

std::optional<int64_t> Decoder::OptionalLong(const Node& node) {
  const Node::Kind kind = Branch(node).kind;
  if (kind == Node::kNull) return std::nullopt;
  if (kind == Node::kBoolean) return Raw<uint8_t>();
  Expect(kind == Node::kInt || kind == Node::kLong);
  return Long();
}

std::optional<std::string> Decoder::OptionalBytes(const Node& node) {
  const Node& type = Branch(node);
  if (type.kind == Node::kNull) return std::nullopt;
  if (type.kind == Node::kFixed) return std::string(Fixed(type.size));
  Expect(type.kind == Node::kBytes || type.kind == Node::kString);
  return std::string(Bytes());
}

void Encoder::Long(int64_t value) {
  uint64_t zigzag = static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63);
  for (; zigzag >= 0x80; zigzag >>= 7) bytes_ += static_cast<char>(zigzag | 0x80);
  bytes_ += static_cast<char>(zigzag);
}

}  // namespace tarn::avro
