#include "tarn/service/documents.h"

#include <filesystem>
#include <fstream>
#include <iostream>
#include <set>

#include <nlohmann/json.hpp>
#include <yaml-cpp/yaml.h>

#include "tarn/base/text.h"
#include "tarn/service/form.h"

namespace tarn {

namespace {

class DocumentReader {
 public:
  explicit DocumentReader(Declaration& document) : document_(document) {}

  nlohmann::json ToJson(const YAML::Node& node, const std::string& path, bool has_own_keys,
                        int depth) {
    // Aliases can make a small file large.
    if (depth > 20 || ++nodes_ > 100'000)
      throw At(node, Invalid("the document is too large, or nested too deeply"));
    if (node.IsScalar()) return node.Scalar();
    nlohmann::json json = node.IsMap()        ? nlohmann::json::object()
                          : node.IsSequence() ? nlohmann::json::array()
                                              : nlohmann::json();
    for (const auto& entry : node) {
      if (node.IsSequence()) {
        const std::string inner = fmt::format("{}[{}]", path, json.size());
        document_.lines.emplace(inner, entry.Mark().line + 1);
        json.push_back(ToJson(entry, inner, has_own_keys, depth + 1));
        continue;
      }
      const std::string key = entry.first.Scalar();
      const std::string name = has_own_keys ? key : AsInJson(key);
      const std::string inner = path.empty() ? name : fmt::format("{}.{}", path, name);
      if (json.contains(name)) throw At(entry.first, Invalid("{} appears twice", key));
      for (const std::string& known : {key, inner})
        document_.lines.emplace(known, entry.first.Mark().line + 1);
      json[name] = ToJson(entry.second, inner, has_own_keys || HasOwnKeys(key), depth + 1);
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
  nlohmann::json json = DocumentReader(document).ToJson(node, "", false, 0);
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
  if (json["Spec"].is_null()) json["Spec"] = nlohmann::json::object();
  if (!json["Spec"].is_object()) throw refuse(Invalid("\"spec\" must be a mapping"));
  document.kind = json["Kind"];
  document.name = json["Name"];
  try {
    std::ignore = json.dump();
    document.spec = json["Spec"].dump();
  } catch (const nlohmann::json::exception&) {
    throw document.Blame(Invalid("the document is not UTF-8").Hint("save the file as UTF-8"));
  }
  return document;
}

// Any other reader of YAML has to take it for text too.
bool NeedsQuotes(const std::string& text) {
  constexpr std::array kWords = {"true", "false", "null", "yes", "no", "on", "off", "y", "n"};
  return text.empty() || !IsLetter(text[0]) || std::ranges::contains(kWords, Lower(text));
}

// With YAML's spelling of fields. What a thing is goes before how it is set.
nlohmann::ordered_json Respelled(const nlohmann::json& json, bool has_own_keys) {
  if (json.is_primitive()) return json;
  auto out = json.is_array() ? nlohmann::ordered_json::array() : nlohmann::ordered_json::object();
  for (const char* first : {"Name", "Type", "Format", "Owner"}) {
    if (!has_own_keys && json.contains(first)) out[AsInYaml(first)];
  }
  for (const auto& [key, value] : json.items()) {
    const std::string name = has_own_keys ? key : AsInYaml(key);
    (json.is_array() ? out.emplace_back() : out[name]) =
        Respelled(value, !has_own_keys && HasOwnKeys(name));
  }
  return out;
}

nlohmann::ordered_json AsDocument(const Declaration& document) {
  return {{"apiVersion", "tarn/v1"},
          {"kind", document.kind},
          {"name", document.name},
          {"spec", Respelled(nlohmann::json::parse(document.spec), false)}};
}

void Emit(YAML::Emitter& out, const nlohmann::ordered_json& json, bool is_item = false) {
  if (json.is_primitive()) {
    if (json.is_string() && NeedsQuotes(json)) out << YAML::DoubleQuoted;
    json.is_null() ? out << YAML::Null : out << ScalarText(json);
    return;
  }
  const bool is_flat =
      std::ranges::all_of(json, [](const auto& each) { return each.is_primitive(); });
  if (json.empty() || (is_flat && (is_item || json.is_array()))) out << YAML::Flow;
  out << (json.is_array() ? YAML::BeginSeq : YAML::BeginMap);
  for (const auto& [key, value] : json.items()) {
    if (json.is_object()) Emit(out, key);
    Emit(out, value, json.is_array());
  }
  out << (json.is_array() ? YAML::EndSeq : YAML::EndMap);
}

std::vector<Declaration> DocumentsIn(const std::string& file) {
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
  return documents;
}

}  // namespace

bool HasOwnKeys(const std::string& key) {
  return key == "client" || key == "properties" || key == "config";
}

Error Declaration::Blame(const Error& error) const {
  const std::vector<std::string> parts = Split(error.what(), '"');
  const auto quoted = parts.size() > 2 ? lines.find(parts[1]) : lines.end();
  return error.In(fmt::format("{}:{}", file, quoted != lines.end() ? quoted->second : line));
}

Problem Declaration::Blame(const Problem& problem) const {
  std::string known = problem.field;
  while (!known.empty() && !lines.contains(known))
    known.erase(known.find_first_of(".[") == std::string::npos ? 0 : known.find_last_of(".["));
  int at = known.empty() ? line : lines.at(known);
  if (const auto parts = Split(problem.message, '"');
      problem.field.empty() && parts.size() > 2 && lines.contains(parts[1]))
    at = lines.at(parts[1]);
  std::vector<std::string> path = Split(problem.field, '.');
  for (std::string& key : path) {
    key = AsInYaml(key);
    if (HasOwnKeys(key)) break;
  }
  std::string message = problem.message;
  if (constexpr std::string_view kGuess = "no such field; did you mean ";
      message.contains(kGuess)) {
    const size_t start = message.find(kGuess) + kGuess.size();
    message = message.substr(0, start) + AsInYaml(message.substr(start));
  }
  return {fmt::format("{}:{}", file, at),
          problem.field.empty() ? message : Join(path, ".") + ": " + message};
}

std::vector<Declaration> ReadDeclarations(const std::string& file) {
  std::vector<Declaration> documents = DocumentsIn(file);
  if (documents.empty()) throw Invalid("{} holds no document", file);
  return documents;
}

std::vector<Declaration> ReadAllDeclarations(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code failure;
  if (!fs::is_directory(path, failure)) return ReadDeclarations(path);
  std::set<std::string> files;
  for (fs::recursive_directory_iterator each(path, fs::directory_options::follow_directory_symlink,
                                             failure);
       !failure && each != fs::end(each); each.increment(failure)) {
    const std::string name = Lower(each->path().filename().string());
    if (name.starts_with('.')) {
      each.disable_recursion_pending();
    } else if (name.ends_with(".yaml") || name.ends_with(".yml")) {
      files.insert(each->path());
    }
  }
  // With a file missing, pruning would remove what that declares.
  if (failure) throw Invalid("cannot read all of the folder {}: {}", path, failure.message());
  Problems problems;
  std::vector<Declaration> documents;
  for (const std::string& file : files)
    problems.Try("", [&] { std::ranges::move(DocumentsIn(file), std::back_inserter(documents)); });
  problems.ThrowIfAny();
  if (files.empty()) throw Invalid("the folder {} holds no .yaml or .yml file", path);
  return documents;
}

std::string ToYaml(std::span<const Declaration> documents) {
  std::string text;
  for (const Declaration& document : documents) {
    YAML::Emitter out;
    Emit(out, AsDocument(document));
    text += fmt::format("{}{}\n", text.empty() ? "" : "---\n", out.c_str());
  }
  return text;
}

std::string ToJsonDocuments(std::span<const Declaration> documents) {
  auto all = nlohmann::ordered_json::array();
  for (const Declaration& document : documents) all.push_back(AsDocument(document));
  return all.dump();
}

}  // namespace tarn
