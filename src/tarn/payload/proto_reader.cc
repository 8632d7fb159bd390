// Protobuf messages into columns, straight from the wire format.

#include <bit>
#include <unordered_map>

#include "tarn/base/error.h"
#include "tarn/payload/proto_files.h"
#include "tarn/payload/proto_wire.h"
#include "tarn/payload/writer_schema.h"

namespace tarn::payload {

namespace {

using Descriptor = google::protobuf::Descriptor;
using ProtoField = google::protobuf::FieldDescriptor;

// A field of a message, and how its values are stored.
struct ProtoNode {
  enum Way {
    kScalar,
    kMessage,
    kWellKnown,
    kWrapper,   // As the value inside it.
    kPresence,  // A message without fields, as true.
    kOpaque,    // A message that is recursive or not defined, as its bytes.
  };
  const ProtoField* field = nullptr;  // Null for the record itself.
  Way way = kScalar;
  Type type;  // Of one value.
  const WellKnown* well_known = nullptr;
  std::vector<ProtoNode> members;

  Type ColumnType() const {
    if (!field->is_repeated()) return type;
    return field->is_map() ? Type::Map(members[0].type, members[1].type) : Type::List(type);
  }
};

Type ScalarType(const ProtoField& field) {
  switch (field.cpp_type()) {
    case ProtoField::CPPTYPE_INT32: return {TypeId::kInt};
    case ProtoField::CPPTYPE_INT64:
    case ProtoField::CPPTYPE_UINT32: return {TypeId::kLong};
    case ProtoField::CPPTYPE_UINT64: return Type::Decimal(20, 0);
    case ProtoField::CPPTYPE_DOUBLE: return {TypeId::kDouble};
    case ProtoField::CPPTYPE_FLOAT: return {TypeId::kFloat};
    case ProtoField::CPPTYPE_BOOL: return {TypeId::kBoolean};
    default: return {field.type() == ProtoField::TYPE_BYTES ? TypeId::kBinary : TypeId::kString};
  }
}

ProtoNode NodeOf(const ProtoField* field, const Descriptor* message,
                 std::vector<const Descriptor*>& open, TypeBudget& budget) {
  budget.Spend(static_cast<int>(open.size()));
  if (message == nullptr) return {field, ProtoNode::kScalar, ScalarType(*field)};
  if (field != nullptr) {
    if (const WellKnown* known = WellKnown::Find(message->full_name()))
      return {field, ProtoNode::kWellKnown, {known->type}, known};
    if (message->is_placeholder() || std::ranges::contains(open, message))
      return {field, ProtoNode::kOpaque, {TypeId::kBinary}};
    if (message->field_count() == 0) return {field, ProtoNode::kPresence, {TypeId::kBoolean}};
  }
  ProtoNode node{field, ProtoNode::kMessage, {TypeId::kStruct}};
  open.push_back(message);
  for (int i = 0; i < message->field_count(); ++i) {
    const ProtoField* member = message->field(i);
    node.members.push_back(NodeOf(member, member->message_type(), open, budget));
    node.type.fields.push_back(
        {.name = std::string(member->name()), .type = node.members.back().ColumnType()});
  }
  open.pop_back();
  if (field != nullptr && message->file()->name() == "google/protobuf/wrappers.proto") {
    node.way = ProtoNode::kWrapper;
    node.type = node.members[0].type;
  }
  return node;
}

ProtoWire::Kind WireKind(const ProtoField& field) {
  switch (field.type()) {
    case ProtoField::TYPE_DOUBLE:
    case ProtoField::TYPE_FIXED64:
    case ProtoField::TYPE_SFIXED64: return ProtoWire::kFixed64;
    case ProtoField::TYPE_FLOAT:
    case ProtoField::TYPE_FIXED32:
    case ProtoField::TYPE_SFIXED32: return ProtoWire::kFixed32;
    case ProtoField::TYPE_STRING:
    case ProtoField::TYPE_BYTES:
    case ProtoField::TYPE_MESSAGE: return ProtoWire::kBytes;
    case ProtoField::TYPE_GROUP: return ProtoWire::kGroup;
    default: return ProtoWire::kVarint;
  }
}

void AddScalar(const ProtoField& field, uint64_t bits, std::string_view bytes, Column& out) {
  const auto low = static_cast<uint32_t>(bits);
  switch (field.type()) {
    case ProtoField::TYPE_DOUBLE: return out.AddDouble(std::bit_cast<double>(bits));
    case ProtoField::TYPE_FLOAT: return out.AddDouble(std::bit_cast<float>(low));
    case ProtoField::TYPE_INT32:
    case ProtoField::TYPE_SFIXED32: return out.AddLong(static_cast<int32_t>(low));
    case ProtoField::TYPE_UINT32:
    case ProtoField::TYPE_FIXED32: return out.AddLong(low);
    case ProtoField::TYPE_INT64:
    case ProtoField::TYPE_SFIXED64: return out.AddLong(static_cast<int64_t>(bits));
    case ProtoField::TYPE_UINT64:
    case ProtoField::TYPE_FIXED64: return out.AddDecimal(bits);
    case ProtoField::TYPE_SINT32: return out.AddLong(static_cast<int32_t>(low >> 1 ^ -(low & 1)));
    case ProtoField::TYPE_SINT64: return out.AddLong(static_cast<int64_t>(bits >> 1 ^ -(bits & 1)));
    case ProtoField::TYPE_BOOL: return out.AddBool(bits != 0);
    case ProtoField::TYPE_ENUM: {
      const auto* symbol = field.enum_type()->FindValueByNumber(static_cast<int32_t>(low));
      return symbol != nullptr ? out.AddText(symbol->name())
                               : out.AddText(std::to_string(static_cast<int32_t>(low)));
    }
    default: return out.AddBytes(bytes);
  }
}

// A field, tied to the column that takes it. Not thread-safe.
class ProtoStep {
 public:
  ProtoStep(const ProtoNode& node, Column& column)
      : node_(&node), column_(&column), values_(&column) {
    const ProtoField* field = node.field;
    if (field != nullptr) {
      kind_ = WireKind(*field);
      is_repeated_ = field->is_repeated();
      is_map_ = field->is_map();
      has_presence_ = field->has_presence();
      oneof_ = field->real_containing_oneof();
    }
    if (is_repeated_) RequireFit(column, {is_map_ ? TypeId::kMap : TypeId::kList});
    if (is_repeated_ && !is_map_) values_ = column.children().data();
    if (!is_map_) RequireFit(*values_, node.type);
    is_bare_ = is_map_ || node.way == ProtoNode::kWrapper;
    for (size_t i = 0; i < node.members.size(); ++i) {
      const ProtoNode& member = node.members[i];
      Column* target = is_map_    ? &column.children()[i]
                       : is_bare_ ? values_
                                  : values_->Find(member.field->name(), i);
      if (target == nullptr) continue;
      by_number_[member.field->number()] = members_.size();
      members_.emplace_back(member, *target);
    }
  }

  void ReadMessage(std::string_view bytes) {
    for (ProtoStep& member : members_) {
      member.start_ = member.column_->size();
      member.Forget();
    }
    size_t next = 0;
    for (ProtoWire in(bytes); !in.done();) {
      const ProtoWire::Item item = in.Next();
      if (next >= members_.size() ||
          std::cmp_not_equal(members_[next].node_->field->number(), item.number)) {
        const auto found = by_number_.find(item.number);
        if (found == by_number_.end()) continue;
        next = found->second;
      }
      ProtoStep& member = members_[next++];
      for (size_t i = 0; member.oneof_ != nullptr && i < members_.size(); ++i) {
        if (members_[i].oneof_ == member.oneof_ && &members_[i] != &member) members_[i].Forget();
      }
      member.Take(item);
    }
    for (ProtoStep& member : members_) {
      if (member.is_repeated_) {
        member.column_->End();
      } else if (member.message_) {
        member.AddValue(0, *member.message_);
      } else if (!member.is_set() && (!member.has_presence_ || is_bare_)) {
        member.AddValue(0, "");
      } else if (!member.is_set()) {
        member.column_->AddNull();
      }
    }
    if (!is_bare_) values_->End();
  }

 private:
  bool is_set() const { return column_->size() > start_; }
  void Forget() {
    if (is_set()) column_->Truncate(start_);
    message_.reset();
    merged_.clear();
  }

  void Take(const ProtoWire::Item& item) {
    if (item.kind != kind_) {
      if (item.kind != ProtoWire::kBytes || !is_repeated_ || kind_ == ProtoWire::kGroup)
        throw Corrupt("\"{}\" is not written as its schema says", column_->path());
      for (ProtoWire packed(item.bytes); !packed.done();) AddValue(packed.Number(kind_), "");
      return;
    }
    if (is_repeated_) return AddValue(item.bits, item.bytes);
    // The last of several scalars counts, and several messages are read as one.
    if (node_->way == ProtoNode::kScalar) {
      Forget();
      AddValue(item.bits, item.bytes);
    } else if (!message_) {
      message_ = item.bytes;
    } else {
      if (merged_.empty()) merged_ = *message_;
      message_ = merged_ += item.bytes;
    }
  }

  void AddValue(uint64_t bits, std::string_view bytes) {
    switch (node_->way) {
      case ProtoNode::kScalar: return AddScalar(*node_->field, bits, bytes, *values_);
      case ProtoNode::kWellKnown: return node_->well_known->read(bytes, *values_);
      case ProtoNode::kPresence: return values_->AddBool(true);
      case ProtoNode::kOpaque: return values_->AddBytes(bytes);
      default: return ReadMessage(bytes);
    }
  }

  const ProtoNode* node_;
  Column* column_;
  Column* values_;  // The column, or the elements of its list.
  ProtoWire::Kind kind_ = ProtoWire::kBytes;
  bool is_repeated_ = false;
  bool is_map_ = false;
  bool is_bare_ = false;  // Its members have no struct around them, and are never null.
  bool has_presence_ = false;
  const void* oneof_ = nullptr;
  std::vector<ProtoStep> members_;
  std::unordered_map<uint64_t, size_t> by_number_;
  int64_t start_ = 0;                        // The column's size before this message.
  std::optional<std::string_view> message_;  // That waits for more of itself.
  std::string merged_;
};

class ProtoSchema final : public WriterSchema {
 public:
  ProtoSchema(const kafka::RegisteredSchema& schema, std::span<const int64_t> indexes)
      : files_(schema) {
    std::vector<const Descriptor*> open;
    TypeBudget budget;
    root_ = NodeOf(nullptr, &files_.Message(indexes), open, budget);
  }

  Type type() const override { return root_.type; }
  Reader Bind(Column& column) const override {
    return [step = ProtoStep(root_, column)](std::string_view bytes) mutable {
      step.ReadMessage(bytes);
    };
  }

 private:
  ProtoFiles files_;
  ProtoNode root_;
};

}  // namespace

SchemaPtr CompileProtobuf(const kafka::RegisteredSchema& schema, std::span<const int64_t> indexes) {
  return std::make_shared<ProtoSchema>(schema, indexes);
}

}  // namespace tarn::payload
