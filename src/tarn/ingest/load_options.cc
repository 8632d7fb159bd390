#include "tarn/ingest/load_options.h"

#include <ranges>

#include "tarn/base/problems.h"
#include "tarn/base/text.h"

namespace tarn {
namespace {

template <typename T>
T Choice(const std::string& word, const std::map<std::string, T>& choices) {
  if (choices.contains(Lower(word))) return choices.at(Lower(word));
  throw Invalid("\"{}\" is not one of: {}", word,
                Join(choices | std::views::keys | std::ranges::to<std::vector>(), " "));
}

}  // namespace

InputFormat ParseInputFormat(const std::string& text) {
  using enum InputFormat;
  return Choice<InputFormat>(
      text,
      {{"csv", kCsv}, {"tsv", kTsv}, {"json", kJson}, {"jsonl", kJson}, {"parquet", kParquet}});
}

char ParseDelimiter(const std::string& text) {
  if (text == "\\t" || text == "tab") return '\t';
  if (text.size() != 1 || text.find_first_of("\"\r\n") == 0)
    throw Invalid("\"{}\" is not one character that can separate fields", text);
  return text[0];
}

char ParseDecimalMark(const std::string& text) {
  return Choice<char>(text, {{".", '.'}, {",", ','}});
}

DateOrder ParseDateOrder(const std::string& text) {
  return Choice<DateOrder>(text, {{"dmy", DateOrder::kDayFirst}, {"mdy", DateOrder::kMonthFirst}});
}

InputFormat FormatByName(const std::string& name) {
  std::string plain = Lower(name);
  for (const char* suffix : {".gz", ".zst", ".bz2", ".lz4"}) {
    if (plain.ends_with(suffix)) plain.erase(plain.rfind('.'));
  }
  if (plain.ends_with(".csv") || plain.ends_with(".tsv")) return InputFormat::kCsv;
  if (plain.ends_with("json") || plain.ends_with(".jsonl")) return InputFormat::kJson;
  return Lower(name).ends_with(".parquet") ? InputFormat::kParquet : InputFormat::kDetect;
}

std::pair<std::optional<int64_t>, std::string> LineAndCause(const std::string& path,
                                                            const Error& error) {
  std::string cause = OneLine(error);
  std::optional<int64_t> line;
  if (const size_t end = cause.find(": ", path.size());
      cause.starts_with(path + ":") && end != std::string::npos) {
    if (end > path.size())
      line = ParseNumber<int64_t>(cause.substr(path.size() + 1, end - path.size() - 1));
    cause.erase(0, end + 2);
  }
  for (size_t at = 0; (at = cause.find(path, at)) != std::string::npos;)
    cause.replace(at, path.size(), "the file");
  return {line, cause};
}

}  // namespace tarn
