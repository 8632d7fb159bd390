#include "tarn/service/form.h"

#include "tarn/base/text.h"

namespace tarn {

std::string ScalarText(const nlohmann::json& value) {
  return value.is_string() ? value.get<std::string>() : value.is_null() ? "" : value.dump();
}

Setting SettingOf(const nlohmann::json& value, const std::string& name, bool is_secret) {
  if (value.is_object() && value.size() == 1 && !value.front().is_structured()) {
    const std::string kind = Lower(value.begin().key());
    const std::string text = ScalarText(value.front());
    if (kind == "env" || (kind == "file" && text.starts_with('/')))
      return {kind == "env" ? Setting::kVariable : Setting::kFile, text};
  }
  if (is_secret || value.is_structured())
    throw Invalid("\"{}\" must be {}a reference", name, is_secret ? "" : "a single value or ")
        .Hint("write {{env: VARIABLE}} or {{file: /absolute/path}}; Tarn stores no secret");
  return {Setting::kLiteral, ScalarText(value)};
}

std::string AsInYaml(std::string name) { return name.replace(0, 1, Lower(name.substr(0, 1))); }
std::string AsInJson(std::string name) { return name.replace(0, 1, Upper(name.substr(0, 1))); }

Form::Form(nlohmann::json json, std::string path, Problems& problems, const Names& known)
    : json_(std::move(json)), path_(std::move(path)), problems_(problems) {
  if (!json_.is_object() && !json_.is_null()) Fail("", "it must be a mapping of names to values");
  if (!json_.is_object()) json_ = nlohmann::json::object();
  for (const auto& member : json_.items()) {
    if (!known.empty() && !std::ranges::contains(known, member.key()))
      Fail(member.key(),
           fmt::format("there is no such field; did you mean {}?", Nearest(member.key(), known)));
  }
}

std::string Form::PathOf(const std::string& key) const {
  return path_.empty() || key.empty() ? path_ + key : path_ + "." + key;
}

const nlohmann::json& Form::Get(const std::string& key) const {
  static const nlohmann::json kNull;
  return json_.contains(key) ? json_[key] : kNull;
}

std::string Form::Text(const std::string& key) const {
  if (!Get(key).is_structured()) return ScalarText(Get(key));
  Fail(key, "it must be a single value");
  return "";
}

std::string Form::Required(const std::string& key) const {
  if (ScalarText(Get(key)).empty()) Fail(key, "it is missing");
  return Text(key);
}

bool Form::Flag(const std::string& key) const {
  const std::string text = Lower(Text(key));
  if (!text.empty() && text != "true" && text != "false") Fail(key, "it must be true or false");
  return text == "true";
}

std::optional<int32_t> Form::Positive(const std::string& key) const {
  if (!Has(key)) return std::nullopt;
  if (const auto number = ParseNumber<int32_t>(ScalarText(Get(key))); number > 0) return number;
  Fail(key, fmt::format("it must be a positive whole number, not {}", ScalarText(Get(key))));
  return std::nullopt;
}

std::vector<std::string> Form::Texts(const std::string& key) const {
  std::vector<std::string> texts;
  for (const nlohmann::json& item : Get(key)) {
    if (Get(key).is_object() || item.is_structured() || item.is_null()) {
      Fail(key, "it must be a list of single values");
      return {};
    }
    texts.push_back(ScalarText(item));
  }
  return texts;
}

Edits Form::Settings(const std::string& key) const {
  Edits edits;
  for (const Form all = Member(key, {}); const auto& [name, value] : all.json().items()) {
    if (value.is_null()) edits[name];
    if (const std::string text = all.Text(name); value.is_primitive() && !value.is_null())
      edits[name] = text;
  }
  return edits;
}

std::vector<Form> Form::Items(const std::string& key, const Names& known) const {
  std::vector<Form> items;
  if (Has(key) && !Get(key).is_array()) Fail(key, "it must be a list");
  for (size_t i = 0; Get(key).is_array() && i < Get(key).size(); ++i)
    items.emplace_back(Get(key)[i], fmt::format("{}[{}]", PathOf(key), i), problems_, known);
  return items;
}

}  // namespace tarn
