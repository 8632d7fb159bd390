#include "tarn/ingest/csv_reader.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "tarn/base/text.h"
#include "tarn/base/units.h"
#include "tarn/ingest/number.h"

namespace tarn {
namespace {

bool EndsRow(int c) { return c == '\n' || c == '\r' || c == TextCursor::kEnd; }

class RowScanner {
 public:
  RowScanner(TextInput& input, std::string path, char delimiter, int64_t first_line)
      : in_(input), path_(std::move(path)), delimiter_(static_cast<unsigned char>(delimiter)) {
    while (in_.line() < first_line && in_.Take() != TextCursor::kEnd) {
    }
  }

  // Fills the first values of `row`, and returns how many. 0 at the end.
  size_t Next(Record& row) {
    if (in_.Peek() == TextCursor::kEnd) return 0;
    row.line = in_.line();
    for (size_t count = 1;; ++count) {
      if (row.values.size() < count) row.values.emplace_back();
      ReadField(row.values[count - 1]);
      const int c = in_.Take();
      if (c == '\r') in_.Accept('\n');
      if (c != delimiter_) return count;
    }
  }

 private:
  bool EndsField(int c) const { return c == delimiter_ || EndsRow(c); }

  void ReadField(RawValue& value) {
    value.kind = RawValue::kText;
    value.text.clear();
    while (delimiter_ != ' ' && in_.Accept(' ')) value.text += ' ';
    if (const int64_t line = in_.line(); in_.Accept('"')) {
      value.text.clear();
      while (true) {
        in_.TakeUntil('"', value.text);
        const int c = in_.Take();
        if (c == '"' && !in_.Accept('"')) break;
        if (c == TextCursor::kEnd) throw BadQuote(line, "a quoted value is never closed");
        value.text += static_cast<char>(c);
      }
      while (delimiter_ != ' ' && in_.Accept(' ')) {
      }
      if (!EndsField(in_.Peek()))
        throw BadQuote(line, "there is text after the end of a quoted value");
      return;
    }
    in_.TakeUntil(static_cast<char>(delimiter_), value.text);
    if (value.text.empty()) value.kind = RawValue::kNull;
  }

  Error BadQuote(int64_t line, std::string_view cause) const {
    return AtLine(path_, line,
                  Invalid("{}", cause)
                      .Hint("a quote inside a quoted value is written twice; if fields are "
                            "separated by something else, give --delimiter"));
  }

  TextCursor in_;
  std::string path_;
  int delimiter_;
};

bool IsEmpty(const RawValue& value) { return Trim(value.text).empty(); }

// A row of one quoted empty string is data, but spreadsheets quote their blank rows too.
bool IsBlank(std::span<const RawValue> row) {
  return std::ranges::all_of(row, IsEmpty) &&
         !(row.size() == 1 && row[0].kind == RawValue::kText && row[0].text.empty());
}

bool IsData(const RawValue& value) {
  const std::string_view text = Trim(value.text);
  return PlainNumber(text, '.') || PlainNumber(text, ',') || ParseMoment(text);
}

// The first rows of a file that are not blank, as one delimiter divides them.
struct Sample {
  char delimiter = ',';
  std::vector<Record> rows;
  size_t width = 0;  // The commonest number of fields.
  size_t agreeing = 0;
  std::exception_ptr failure;  // Why there are no rows.

  Sample(const std::string& path, const std::string& encoding, char delimiter, int64_t first_line)
      : delimiter(delimiter) {
    TextInput input(path, encoding);
    RowScanner scanner(input, path, delimiter, first_line);
    std::map<size_t, size_t> widths;
    try {
      for (Record row; rows.size() < 200 && scanner.Next(row) > 0; row = {}) {
        if (!IsBlank(row.values)) ++widths[rows.emplace_back(std::move(row)).values.size()];
      }
    } catch (const Error&) {
      // Perhaps the delimiter is wrong. If not, reading the file says so.
      if (rows.empty()) failure = std::current_exception();
    }
    for (const auto& [fields, count] : widths) {
      if (count >= agreeing) std::tie(width, agreeing) = std::pair(fields, count);
    }
    // A header of several fields shows the delimiter, even if most rows are short.
    if (width == 1 && rows[0].values.size() > 1 && widths.size() > 1 && rows.size() < 4)
      std::tie(width, agreeing) = std::pair(rows[0].values.size(), 1);
  }

  // The header is the first row, unless that and any others before it are clearly titles.
  size_t HeaderRow() const {
    for (size_t i = 0; i < std::min<size_t>(rows.size(), 20) && width > 1; ++i) {
      const auto& values = rows[i].values;
      if (values.size() < width || std::all_of(values.begin() + 1, values.end(), IsEmpty)) continue;
      // A row with gaps, over one that names every column, only groups the columns.
      if (i + 2 < rows.size() && std::any_of(values.begin() + 1, values.end() - 1, IsEmpty) &&
          rows[i + 1].values.size() == width &&
          std::ranges::none_of(
              rows[i + 1].values,
              [](const RawValue& value) { return IsEmpty(value) || IsData(value); }) &&
          std::ranges::any_of(rows[i + 2].values, IsData))
        continue;
      const auto above = std::span(rows).first(i);
      const bool only_titles = std::ranges::all_of(above, [](const Record& row) {
        return std::all_of(row.values.begin() + 1, row.values.end(), IsEmpty);
      });
      const bool data_follows =
          i + 1 < rows.size() && std::ranges::any_of(rows[i + 1].values, IsData);
      const bool has_data = std::ranges::any_of(values, IsData);
      return (only_titles && (!has_data || !IsData(values[1]) ||
                              (i > 0 && rows[i].line > rows[i - 1].line + 1))) ||
                     (data_follows && !has_data)
                 ? i
                 : 0;
    }
    return 0;
  }
};

class CsvReader final : public RecordReader {
 public:
  CsvReader(TextInput& input, std::string path, CsvDialect dialect, std::vector<std::string> nulls)
      : scanner_(input, path, dialect.delimiter, dialect.first_line),
        path_(std::move(path)),
        names_(std::move(dialect.names)),
        nulls_(std::move(nulls)) {
    if (Record header; dialect.has_header) scanner_.Next(header);
    while (least_ > 0 && names_[least_ - 1].empty() && dialect.has_header) --least_;
  }

  bool Next(Record& record) override {
    size_t count = 0;
    do {
      count = scanner_.Next(record);
    } while (count > 0 && IsBlank(std::span(record.values).first(count)));
    if (count == 0) return false;
    while (count > names_.size() && IsEmpty(record.values[count - 1])) --count;
    if (count < least_ || count > names_.size()) {
      throw AtLine(path_, record.line,
                   Invalid("the row has {} where the header has {}",
                           Counted(static_cast<int64_t>(count), "field"), least_)
                       .Hint("quote values that hold the delimiter; --delimiter and --skip set the "
                             "delimiter and the lines above the header"));
    }
    record.values.resize(names_.size());
    for (size_t i = 0; i < names_.size(); ++i) {
      RawValue& value = record.values[i];
      if (value.name.empty()) value.name = names_[i].empty() ? PositionalName(i) : names_[i];
      if (i >= count || std::ranges::contains(nulls_, value.text)) value.kind = RawValue::kNull;
    }
    return true;
  }

 private:
  RowScanner scanner_;
  std::string path_;
  std::vector<std::string> names_;
  size_t least_ = names_.size();  // Columns without a name at the end may be missing.
  std::vector<std::string> nulls_;
};

}  // namespace

std::string PositionalName(size_t index) { return fmt::format("column{}", index + 1); }

CsvDialect DetectDialect(const std::string& path, const std::string& encoding,
                         const ReadOptions& options) {
  int64_t first_line = 1 + options.skip.value_or(0);
  std::string candidates = options.format == InputFormat::kTsv ? "\t" : "\t;,|";
  // Excel's way of naming the delimiter.
  if (const std::string head(TextInput(path, encoding).Read());
      head.starts_with("sep=") && head.size() > 5 && EndsRow(head[5])) {
    candidates = head.substr(4, 1);
    first_line = std::max<int64_t>(first_line, 2);
  }
  if (options.delimiter) candidates = *options.delimiter;
  std::vector<Sample> samples;
  for (const char delimiter : candidates)
    samples.emplace_back(path, encoding, delimiter, first_line);
  // With one column any delimiter does, and a comma is the least surprising.
  const Sample& sample = *std::ranges::max_element(samples, {}, [](const Sample& s) {
    const bool has_header = s.width > 1 && s.rows[s.HeaderRow()].values.size() > 1;
    return std::pair(has_header ? s.agreeing : 0,
                     has_header ? size_t{0} : s.agreeing * 2 + (s.delimiter == ','));
  });
  if (sample.failure) std::rethrow_exception(sample.failure);
  if (sample.rows.empty()) return {};

  const size_t index = options.skip || !options.has_header ? 0 : sample.HeaderRow();
  const Record& header = sample.rows[index];
  CsvDialect dialect{sample.delimiter, header.line, index > 0, options.has_header,
                     std::vector<std::string>(header.values.size())};
  if (!options.has_header) return dialect;
  if (!options.skip && std::ranges::all_of(header.values, IsData)) {
    throw AtLine(
        path, header.line,
        Invalid("the first row holds values, not column names")
            .Hint("give --no-header, or --skip {} if these are the names", header.line - 1));
  }
  std::set<std::string> seen;
  for (size_t i = 0; i < header.values.size(); ++i) {
    dialect.names[i] = Trim(header.values[i].text);
    if (dialect.names[i].empty() || seen.insert(Lower(dialect.names[i])).second) continue;
    throw AtLine(path, header.line,
                 Invalid("column \"{}\" appears twice in the header", dialect.names[i])
                     .Hint("rename one of them, or give --no-header if this row is data"));
  }
  return dialect;
}

std::unique_ptr<RecordReader> OpenCsv(TextInput& input, std::string path, CsvDialect dialect,
                                      std::vector<std::string> nulls) {
  return std::make_unique<CsvReader>(input, std::move(path), std::move(dialect), std::move(nulls));
}

}  // namespace tarn
