// An Avro schema, compiled to the tree that decoding walks. Recursive types are refused.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tarn::avro {

struct Node;
using NodePtr = std::shared_ptr<const Node>;

struct RecordField {
  std::string name;
  std::optional<int32_t> id;  // The `field-id` attribute.
  NodePtr type;
};

struct Node {
  enum Kind {
    kNull,
    kBoolean,
    kInt,
    kLong,
    kFloat,
    kDouble,
    kBytes,
    kString,
    kRecord,
    kEnum,
    kArray,
    kMap,
    kFixed,
    kUnion,
  };

  Kind kind = kNull;
  size_t size = 0;                   // Of a fixed.
  std::vector<RecordField> fields;   // Of a record.
  std::vector<NodePtr> children;     // A union's branches, or the items of an array or map.
  std::string name;                  // Without its namespace. A type without one goes by its kind.
  std::vector<std::string> symbols;  // Of an enum.
  std::string logical;               // The logical type, or else Kafka Connect's name.
  int precision = 0;
  int scale = 0;
  bool takes_no_bytes = false;
};

// `references` are schemas that define names which it uses.
NodePtr ParseSchema(std::string_view json, std::span<const std::string> references = {});

// `name` with what Avro forbids in a name escaped, as Iceberg does it.
std::string SafeName(std::string_view name);

}  // namespace tarn::avro
