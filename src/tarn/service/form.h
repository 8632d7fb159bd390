// Reads an object that a user wrote, in JSON or YAML, and notes each problem under its field's
// path. YAML's scalars arrive as text, so a number or a flag may be text, and text a number.
#pragma once

#include <map>
#include <optional>

#include <nlohmann/json.hpp>

#include "tarn/base/problems.h"
#include "tarn/base/setting.h"

namespace tarn {

// Settings to change, by name. Nothing resets one.
using Edits = std::map<std::string, std::optional<std::string>>;

class Form {
 public:
  using Names = std::vector<std::string>;

  // Without `known` names, it takes any. Keeps the reference to `problems`.
  Form(nlohmann::json json, std::string path, Problems& problems, const Names& known);

  const nlohmann::json& json() const { return json_; }
  Problems& problems() const { return problems_; }
  std::string PathOf(const std::string& key) const;

  bool Has(const std::string& key) const { return !Get(key).is_null(); }
  const nlohmann::json& Get(const std::string& key) const;

  // Each gives nothing for a field that is missing or wrong.
  std::string Text(const std::string& key) const;
  std::string Required(const std::string& key) const;
  bool Flag(const std::string& key) const;
  std::optional<int32_t> Positive(const std::string& key) const;
  // A single value counts as a list of one.
  std::vector<std::string> Texts(const std::string& key) const;
  Edits Settings(const std::string& key) const;
  Form Member(const std::string& key, const Names& known) const {
    return {Get(key), PathOf(key), problems_, known};
  }
  std::vector<Form> Items(const std::string& key, const Names& known) const;

  // An empty key stands for the whole object.
  void Fail(const std::string& key, std::string message) const {
    problems_.Add(PathOf(key), std::move(message));
  }
  bool Try(const std::string& key, const std::function<void()>& check) const {
    return problems_.Try(PathOf(key), check);
  }

 private:
  nlohmann::json json_;
  std::string path_;
  Problems& problems_;
};

// A scalar as YAML would give it.
std::string ScalarText(const nlohmann::json& value);

// A single value, `{env: VARIABLE}` or `{file: PATH}`. A secret must be one of the last two.
Setting SettingOf(const nlohmann::json& value, const std::string& name, bool is_secret);

// Between the API's `ColumnName` and YAML's `columnName`.
std::string AsInYaml(std::string name);
std::string AsInJson(std::string name);

}  // namespace tarn
