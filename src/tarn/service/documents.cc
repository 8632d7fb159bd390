#include "tarn/service/documents.h"

#include <filesystem>
#include <fstream>
#include <iostream>

#include <nlohmann/json.hpp>
#include <yaml-cpp/yaml.h>

#include "tarn/base/text.h"

namespace tarn {

namespace {

class DocumentReader {
 public:
  explicit DocumentReader(Declaration& document) : document_(document) {}

  // The keys of some mappings are the user's own, and stay as they are.
  nlohmann::json ToJson(const YAML::Node& node, bool has_own_keys, int depth) {
    // Aliases can make a small file large.
    if (depth > 20 || ++nodes_ > 100'000)
      throw At(node, Invalid("the document is too large, or nested too deeply"));
    if (node.IsScalar()) return node.Scalar();
    nlohmann::json json = node.IsMap()        ? nlohmann::json::object()
                          : node.IsSequence() ? nlohmann::json::array()
                                              : nlohmann::json();
    for (const auto& entry : node) {
      if (node.IsSequence()) {
        json.push_back(ToJson(entry, has_own_keys, depth + 1));
        continue;
      }
      const std::string key = entry.first.Scalar();
      const std::string name =
          has_own_keys ? key
                       : Upper(key.substr(0, 1)) + key.substr(std::min<size_t>(key.size(), 1));
      if (json.contains(name)) throw At(entry.first, Invalid("{} appears twice", key));
      document_.lines.emplace(key, entry.first.Mark().line + 1);
      json[name] =
          ToJson(entry.second, has_own_keys || key == "client" || key == "properties", depth + 1);
    }
    return json;
  }

 private:
  Error At(const YAML::Node& node, const Error& error) const {
    return error.In(fmt::format("{}:{}", document_.file, node.Mark().line + 1));
  }

  Declaration& document_;
  int nodes_ = 0;
};

Declaration DeclarationOf(const YAML::Node& node, const std::string& file) {
  Declaration document{.file = file, .line = node.Mark().line + 1};
  nlohmann::json json = DocumentReader(document).ToJson(node, false, 0);
  const auto refuse = [&](const Error& error) {
    return document.Blame(error.Hint("a document has apiVersion: tarn/v1, kind, name and spec"));
  };
  if (!json.is_object()) throw refuse(Invalid("the document is not a mapping"));
  for (const auto& entry : node) {
    if (const std::string key = entry.first.Scalar();
        key != "apiVersion" && key != "kind" && key != "name" && key != "spec")
      throw refuse(Invalid("there is no field \"{}\"", key));
  }
  if (json["ApiVersion"] != "tarn/v1") throw refuse(Invalid("\"apiVersion\" must be tarn/v1"));
  if (!json["Kind"].is_string() || !json["Name"].is_string())
    throw refuse(Invalid("\"{}\" is missing", json["Kind"].is_string() ? "name" : "kind"));
  if (!json["Spec"].is_object()) throw refuse(Invalid("\"spec\" must be a mapping"));
  document.kind = json["Kind"];
  document.name = json["Name"];
  try {
    document.spec = json["Spec"].dump();
  } catch (const nlohmann::json::exception&) {
    throw document.Blame(Invalid("the document is not UTF-8").Hint("save the file as UTF-8"));
  }
  return document;
}

}  // namespace

Error Declaration::Blame(const Error& error) const {
  const std::vector<std::string> parts = Split(error.what(), '"');
  const auto quoted = parts.size() > 2 ? lines.find(parts[1]) : lines.end();
  return error.In(fmt::format("{}:{}", file, quoted != lines.end() ? quoted->second : line));
}

std::vector<Declaration> ReadDeclarations(const std::string& file) {
  std::ifstream stream;
  if (std::error_code ignored; file != "-" && !std::filesystem::is_directory(file, ignored))
    stream.open(file, std::ios::binary);
  if (file != "-" && !stream.is_open()) throw NotFound("cannot read the file {}", file);
  std::vector<Declaration> documents;
  try {
    for (const YAML::Node& node : YAML::LoadAll(file == "-" ? std::cin : stream)) {
      if (!node.IsNull()) documents.push_back(DeclarationOf(node, file));
    }
  } catch (const YAML::Exception& failure) {
    throw Invalid("{}:{}: this is not valid YAML: {}", file, failure.mark.line + 1, failure.msg);
  }
  if (documents.empty()) throw Invalid("{} holds no document", file);
  return documents;
}

}  // namespace tarn
