// Avro records into columns.

#include <algorithm>

#include "tarn/avro/binary.h"
#include "tarn/base/error.h"
#include "tarn/payload/writer_schema.h"

namespace tarn::payload {

namespace {

using avro::Node;

size_t CountBranches(const Node& node) {
  return std::ranges::count_if(node.children,
                               [](const auto& branch) { return branch->kind != Node::kNull; });
}

std::optional<TimeUnit> UnitOf(const Node& node) {
  return node.kind == Node::kInt || node.kind == Node::kLong ? TimeUnit::Named(node.logical)
                                                             : std::nullopt;
}

// Nested types come without their parts.
Type OwnType(const Node& node) {
  using enum TypeId;
  if (const auto unit = UnitOf(node)) return {unit->type};
  const bool is_bytes = node.kind == Node::kBytes || node.kind == Node::kFixed;
  if (is_bytes && node.logical == "decimal" && node.precision > 0 &&
      node.precision <= kMaxDecimalPrecision && node.scale >= 0 && node.scale <= node.precision)
    return Type::Decimal(node.precision, node.scale);
  if (node.logical == "uuid" && (node.kind == Node::kString || node.size == 16)) return {kUuid};
  if (node.kind == Node::kString && node.logical == kZonedTimestamp) return {kTimestampTz};
  if (node.kind == Node::kFixed && node.size > 0 && node.size <= 1024)
    return {kFixed, static_cast<int>(node.size)};
  constexpr std::array kByKind = {kUnknown, kBoolean, kInt,    kLong, kFloat, kDouble, kBinary,
                                  kString,  kStruct,  kString, kList, kMap,   kBinary, kStruct};
  return {kByKind[node.kind]};
}

Type AvroType(const Node& node, TypeBudget& budget, int depth) {
  budget.Spend(depth);
  const auto inner = [&](const avro::NodePtr& part) { return AvroType(*part, budget, depth + 1); };
  if (node.kind == Node::kArray) return Type::List(inner(node.children[0]));
  if (node.kind == Node::kMap) return Type::Map({TypeId::kString}, inner(node.children[0]));
  Type type = OwnType(node);
  for (const avro::RecordField& field : node.fields)
    type.fields.push_back({.name = field.name, .type = inner(field.type)});
  // A union of several types is a struct with a field for each.
  for (const auto& branch : node.children) {
    if (branch->kind == Node::kNull) continue;
    if (CountBranches(node) == 1) return AvroType(*branch, budget, depth);
    type.fields.push_back({.name = branch->name, .type = inner(branch)});
  }
  return type;
}

// A part of the schema, tied to the column that takes it.
class AvroStep {
 public:
  AvroStep(const Node& node, Column* column)
      : node_(&node),
        column_(column),
        unit_(UnitOf(node).value_or(TimeUnit())),
        type_(OwnType(node).id) {
    if (column == nullptr || node.kind == Node::kNull) return;
    is_choice_ = node.kind == Node::kUnion && CountBranches(node) > 1;
    if (node.kind != Node::kUnion || is_choice_) RequireFit(*column, OwnType(node));
    if (node.kind == Node::kMap) RequireFit(column->children()[0], {TypeId::kString});
    for (const avro::RecordField& field : node.fields)
      parts_.emplace_back(*field.type, column->Find(field.name));
    for (const auto& child : node.children) {
      parts_.emplace_back(*child, node.kind != Node::kUnion ? &column->children().back()
                                  : is_choice_ && child->kind != Node::kNull
                                      ? column->Find(child->name)
                                      : column);
    }
  }

  void Read(avro::Decoder& in) const {
    if (column_ == nullptr) return in.Skip(*node_);
    Column& out = *column_;
    switch (node_->kind) {
      case Node::kNull: return out.AddNull();
      case Node::kBoolean: return out.AddBool(in.Raw<uint8_t>() != 0);
      case Node::kInt:
      case Node::kLong: return unit_.AddTo(out, in.Long());
      case Node::kFloat: return out.AddDouble(in.Raw<float>());
      case Node::kDouble: return out.AddDouble(in.Raw<double>());
      case Node::kEnum: return out.AddText(Pick(node_->symbols, in));
      case Node::kString: return ReadText(in.Bytes());
      case Node::kBytes:
      case Node::kFixed: {
        const std::string_view bytes =
            node_->kind == Node::kFixed ? in.Fixed(node_->size) : in.Bytes();
        return type_ == TypeId::kDecimal ? out.AddDecimalBytes(bytes) : out.AddBytes(bytes);
      }
      case Node::kUnion: {
        const AvroStep& branch = Pick(parts_, in);
        branch.Read(in);
        if (!is_choice_ || branch.node_->kind == Node::kNull) return;
        break;
      }
      case Node::kRecord:
        for (const AvroStep& part : parts_) part.Read(in);
        break;
      case Node::kArray:
      case Node::kMap:
        in.Blocks([&] {
          if (node_->kind == Node::kMap) out.children()[0].AddBytes(in.Bytes());
          parts_[0].Read(in);
        });
    }
    out.End();
  }

 private:
  template <typename T>
  const T& Pick(const std::vector<T>& choices, avro::Decoder& in) const {
    const auto index = static_cast<size_t>(in.Long());
    if (index >= choices.size())
      throw Corrupt("\"{}\" has no branch or symbol {}", column_->path(), index);
    return choices[index];
  }

  void ReadText(std::string_view text) const {
    if (type_ == TypeId::kString) return column_->AddBytes(text);
    const auto value = FromRecordText(column_->type(), text);
    if (!value)
      throw Invalid("\"{}\": the text is not a value of type {}", column_->path(),
                    ToString(column_->type()));
    column_->Add(*value);
  }

  const Node* node_;
  Column* column_;
  TimeUnit unit_;
  TypeId type_;
  bool is_choice_ = false;
  std::vector<AvroStep> parts_;
};

class AvroSchema final : public WriterSchema {
 public:
  explicit AvroSchema(const kafka::RegisteredSchema& schema) {
    std::vector<std::string> references;
    references.reserve(schema.references.size());
    for (const auto& [name, text] : schema.references) references.push_back(text);
    root_ = avro::ParseSchema(schema.text, references);
    TypeBudget budget;
    type_ = AvroType(*root_, budget, 0);
    is_record_ = type_.id == TypeId::kStruct;
    if (!is_record_) type_ = Type::Struct({{.name = "value", .type = type_}});
  }

  Type type() const override { return type_; }

  Reader Bind(Column& column) const override {
    // A key that is no record stands for the one key column, whatever that is called.
    Column* target = is_record_                      ? &column
                     : column.children().size() == 1 ? column.children().data()
                                                     : column.Find("value");
    return [this, &column, step = AvroStep(*root_, target)](std::string_view bytes) {
      avro::Decoder in(bytes);
      // Confluent's serializers write a lone `bytes` value without its length.
      if (root_->kind == Node::kBytes && root_->logical.empty() &&
          column.Find("value") != nullptr) {
        column.Find("value")->AddBytes(in.Fixed(bytes.size()));
      } else {
        step.Read(in);
      }
      if (!in.done()) throw Corrupt("the Avro record is longer than its schema says");
      if (!is_record_) column.End();
    };
  }

 private:
  avro::NodePtr root_;
  Type type_;
  bool is_record_ = false;
};

}  // namespace

SchemaPtr CompileAvro(const kafka::RegisteredSchema& schema) {
  return std::make_shared<AvroSchema>(schema);
}

}  // namespace tarn::payload
