#include "tarn/ingest/json_reader.h"

#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

#include "tarn/base/text.h"
#include "tarn/ingest/load_options.h"

namespace tarn {
namespace {

class TreeBuilder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  RawValue root{RawValue::kArray};
  size_t error_offset = 0;
  std::string error;

  bool null() override { return Add(RawValue::kNull); }
  bool boolean(bool value) override { return Add(RawValue::kLiteral, value ? "true" : "false"); }
  bool number_integer(int64_t value) override {
    return Add(RawValue::kLiteral, std::to_string(value));
  }
  bool number_unsigned(uint64_t value) override {
    return Add(RawValue::kLiteral, std::to_string(value));
  }
  bool number_float(double, const std::string& spelling) override {
    return Add(RawValue::kLiteral, spelling);
  }
  bool string(std::string& value) override { return Add(RawValue::kString, std::move(value)); }
  bool binary(binary_t&) override { return false; }
  bool start_object(size_t) override { return Open(RawValue::kObject); }
  bool start_array(size_t) override { return Open(RawValue::kArray); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    open_.pop_back();
    return true;
  }
  bool key(std::string& name) override {
    key_ = std::move(name);
    return true;
  }
  bool parse_error(size_t offset, const std::string&,
                   const nlohmann::json::exception& failure) override {
    error_offset = offset;
    error = failure.what();
    error.erase(0, error.contains(" - ") ? error.find(" - ") + 3 : error.find("] ") + 2);
    return false;
  }

 private:
  bool Add(RawValue::Kind kind, std::string text = "") {
    open_.back()->children.push_back({kind, std::exchange(key_, {}), std::move(text)});
    return true;
  }
  bool Open(RawValue::Kind kind) {
    Add(kind);
    open_.push_back(&open_.back()->children.back());
    if (open_.size() > 50) error = "it is nested too deeply";
    return error.empty();
  }

  std::vector<RawValue*> open_ = {&root};
  std::string key_;
};

std::string JsonOf(const RawValue& value) {
  if (value.kind == RawValue::kNull) return "null";
  if (value.kind == RawValue::kLiteral) return value.text;
  if (value.kind < RawValue::kArray) return nlohmann::json(value.text).dump();
  const bool is_object = value.kind == RawValue::kObject;
  std::vector<std::string> parts;
  parts.reserve(value.children.size());
  for (const RawValue& child : value.children)
    parts.push_back((is_object ? nlohmann::json(child.name).dump() + ":" : "") + JsonOf(child));
  return is_object ? "{" + Join(parts, ",") + "}" : "[" + Join(parts, ",") + "]";
}

// Cuts out one object at a time, so that a large array is never held whole.
class JsonReader final : public RecordReader {
 public:
  JsonReader(TextInput& input, std::string path) : in_(input), path_(std::move(path)) {}

  bool Next(Record& record) override {
    if (!SkipToObject()) return false;
    record.line = in_.line();
    text_.clear();
    bool in_string = false;
    for (int depth = 0; depth > 0 || text_.empty();) {
      const int c = in_.Take();
      // No string holds a line end, so the parser has enough to say what is wrong.
      if (c == TextCursor::kEnd || (in_string && c == '\n')) break;
      text_ += static_cast<char>(c);
      if (in_string && c == '\\') text_ += static_cast<char>(in_.Take());
      if (c == '"') in_string = !in_string;
      if (!in_string) depth += int{c == '{' || c == '['} - int{c == '}' || c == ']'};
    }
    TreeBuilder tree;
    if (!nlohmann::json::sax_parse(text_, &tree)) {
      const std::string_view before =
          Trim(std::string_view(text_).substr(0, std::max<size_t>(tree.error_offset, 1) - 1));
      throw Bad(record.line + std::ranges::count(before, '\n'), tree.error);
    }
    record.values = std::move(tree.root.children[0].children);
    return true;
  }

 private:
  Error Bad(int64_t line, std::string_view cause) const {
    return AtLine(path_, line,
                  Invalid("this is not valid JSON: {}", cause)
                      .Hint("a file holds an array of objects, or one object a line; for another "
                            "format use --input"));
  }

  bool SkipToObject() {
    for (; in_.Peek() != '{'; in_.Take()) {
      const int c = in_.Peek();
      if (c == TextCursor::kEnd && in_array_) throw Bad(in_.line(), "the array is never closed");
      if (c == TextCursor::kEnd) return false;
      if (c == (in_array_ ? ']' : '[')) {
        in_array_ = !in_array_;
      } else if (c != ',' && !IsSpace(static_cast<char>(c))) {
        throw Bad(in_.line(), "expected an object");
      }
    }
    return true;
  }

  TextCursor in_;
  std::string path_;
  std::string text_;
  bool in_array_ = false;
};

}  // namespace

std::string RawValue::Spelling() const { return kind >= kArray ? JsonOf(*this) : text; }

RawValue ParseRawJson(std::string_view text) {
  TreeBuilder tree;
  if (!nlohmann::json::sax_parse(text, &tree))
    throw Invalid("this is not valid JSON: {}", tree.error);
  return std::move(tree.root.children[0]);
}

std::unique_ptr<RecordReader> OpenJson(TextInput& input, std::string path) {
  return std::make_unique<JsonReader>(input, std::move(path));
}

}  // namespace tarn
