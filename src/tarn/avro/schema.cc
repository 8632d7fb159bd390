#include "tarn/avro/schema.h"

#include <algorithm>
#include <array>
#include <map>

#include <nlohmann/json.hpp>

#include "tarn/base/error.h"
#include "tarn/base/text.h"

namespace tarn::avro {
namespace {

class Compiler {
 public:
  // A named type can be used many times, so a short text can describe a vast tree.
  NodePtr Compile(const nlohmann::json& json, int depth, const std::string& space = "") {
    if (depth > kDeepest) throw Corrupt("the Avro schema is nested more than {} deep", kDeepest);
    NodePtr node = Build(json, depth, space);
    const auto [known, is_new] = extents_.try_emplace(node);
    Extent& extent = known->second;
    const auto add = [&](const NodePtr& part) {
      extent.types += extents_.at(part).types;
      extent.depth = std::max(extent.depth, extents_.at(part).depth + 1);
    };
    if (is_new) {
      std::ranges::for_each(node->fields, add, &RecordField::type);
      std::ranges::for_each(node->children, add);
    }
    if (extent.depth > kDeepest)
      throw Corrupt("the Avro schema is nested more than {} deep", kDeepest);
    if (extent.types > kMostTypes)
      throw Corrupt("the Avro schema has more than {} types", kMostTypes);
    return node;
  }

 private:
  static constexpr int kDeepest = 100;
  static constexpr int64_t kMostTypes = 100'000;

  struct Extent {
    int64_t types = 1;
    int depth = 0;
  };

  NodePtr Build(const nlohmann::json& json, int depth, std::string space) {
    auto node = std::make_shared<Node>();
    if (json.is_array()) {
      node->kind = Node::kUnion;
      for (const auto& branch : json) node->children.push_back(Compile(branch, depth + 1, space));
      return node;
    }
    const nlohmann::json& type = json.is_object() ? json.at("type") : json;
    if (!type.is_string()) return Compile(type, depth + 1, space);
    constexpr std::array<std::string_view, 13> kKinds = {
        "null",   "boolean", "int",  "long",  "float", "double", "bytes",
        "string", "record",  "enum", "array", "map",   "fixed"};
    const auto name = type.get<std::string>();
    const auto kind = std::ranges::find(kKinds, name);
    if (kind == kKinds.end()) return Named(name, space);
    node->kind = static_cast<Node::Kind>(kind - kKinds.begin());
    node->name = name;
    std::string full_name;
    if (json.is_object()) Annotate(*node, json);
    if (json.contains("name")) {
      full_name = FullName(json["name"], TextOf(json, "namespace", space));
      node->name = ShortName(full_name);
      space = full_name.substr(0, full_name.contains('.') ? full_name.rfind('.') : 0);
    }
    if (node->kind == Node::kFixed) node->size = json.at("size").get<size_t>();
    if (node->kind == Node::kArray) node->children = {Compile(json.at("items"), depth + 1, space)};
    if (node->kind == Node::kMap) node->children = {Compile(json.at("values"), depth + 1, space)};
    if (node->kind == Node::kRecord) {
      for (const auto& field : json.at("fields")) {
        node->fields.push_back({field.at("name"), {}, Compile(field.at("type"), depth + 1, space)});
        if (field.contains("field-id")) node->fields.back().id = field["field-id"].get<int32_t>();
      }
    }
    node->takes_no_bytes =
        node->kind == Node::kNull || (node->kind == Node::kFixed && node->size == 0) ||
        (node->kind == Node::kRecord &&
         std::ranges::all_of(node->fields, &Node::takes_no_bytes, &RecordField::type));
    if (!full_name.empty()) named_[full_name] = node;
    return node;
  }

  static std::string ShortName(const std::string& name) { return name.substr(name.rfind('.') + 1); }

  static std::string FullName(const std::string& name, const std::string& space) {
    return name.contains('.') || space.empty() ? name : space + "." + name;
  }

  static std::string TextOf(const nlohmann::json& json, const char* key,
                            const std::string& fallback) {
    return json.contains(key) && json[key].is_string() ? json[key].get<std::string>() : fallback;
  }

  static void Annotate(Node& node, const nlohmann::json& json) {
    node.logical = TextOf(json, "logicalType", TextOf(json, "connect.name", ""));
    if (node.kind == Node::kEnum) node.symbols = json.at("symbols");
    if (node.logical != "decimal") return;
    node.precision = json.value("precision", 0);
    node.scale = json.value("scale", 0);
  }

  NodePtr Named(const std::string& name, const std::string& space) const {
    auto found = named_.find(FullName(name, space));
    if (found == named_.end()) found = named_.find(name);
    if (found == named_.end()) throw Corrupt("the Avro type \"{}\" is unknown or recursive", name);
    return found->second;
  }

  std::map<std::string, NodePtr> named_;
  std::map<NodePtr, Extent> extents_;
};

}  // namespace

NodePtr ParseSchema(std::string_view json, std::span<const std::string> references) {
  Compiler compiler;
  for (const std::string& reference : references)
    compiler.Compile(nlohmann::json::parse(reference), 0);
  return compiler.Compile(nlohmann::json::parse(json), 0);
}

std::string SafeName(std::string_view name) {
  std::string safe = !name.empty() && IsDigit(name[0]) ? "_" : "";
  while (!name.empty()) {
    const std::string_view letter = FirstCodePoints(name, 1);
    name.remove_prefix(letter.size());
    if (IsLetter(letter[0]) || IsDigit(letter[0]) || letter == "_") {
      safe += letter;
      continue;
    }
    uint32_t code = letter[0] & (letter.size() == 1 ? 0x7f : 0x7f >> letter.size());
    for (const char c : letter.substr(1)) code = code << 6 | (c & 0x3f);
    safe += fmt::format("_x{:X}", code);
  }
  return safe;
}

}  // namespace tarn::avro
