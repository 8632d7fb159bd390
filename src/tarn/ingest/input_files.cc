#include "tarn/ingest/input_files.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include <fmt/format.h>

#include "tarn/base/text.h"
#include "tarn/base/units.h"
#include "tarn/ingest/json_reader.h"
#include "tarn/storage/local_store.h"

namespace tarn {
namespace {

const ColumnEvidence* MemberOf(const ColumnEvidence* parent, const Type& type, const Field& field) {
  if (parent == nullptr || type.id == TypeId::kMap) return nullptr;
  if (type.id == TypeId::kList) return parent->element.empty() ? nullptr : parent->element.data();
  const auto found = std::ranges::find_if(parent->children, [&](const ColumnEvidence& child) {
    return EqualsIgnoreCase(child.name, field.name);
  });
  return found == parent->children.end() ? nullptr : &*found;
}

// The way that alone has been seen to be needed, if there is one.
std::optional<size_t> OnlyWay(const std::array<bool, 2>& shown) {
  return shown[0] == shown[1] ? std::nullopt : std::optional<size_t>(shown[1]);
}

InputFormat FormatOfText(std::string_view head) {
  head = Trim(head);
  const bool looks_like_json =
      head.starts_with('{') || (head.starts_with('[') && Trim(head.substr(1)).starts_with('{'));
  return looks_like_json ? InputFormat::kJson : InputFormat::kCsv;
}

}  // namespace

InputFiles::InputFiles(Engine& engine, const std::vector<std::string>& paths, ReadOptions options,
                       Progress progress, std::stop_token stop)
    : engine_(engine),
      options_(std::move(options)),
      progress_(std::move(progress)),
      stop_(std::move(stop)) {
  for (const std::string& path : paths) files_.push_back({path});
  ParallelFor(files_.size(), engine.resources().threads, [&](size_t i) { Survey(files_[i]); });
  for (const File& file : files_) {
    ColumnEvidence settled = file.evidence;
    for (ColumnEvidence& column : settled.children) {
      if (MarkOf(file, column) == ',') column.numbers[0] = column.numbers[1];
    }
    evidence_.Merge(settled);
  }
}

void InputFiles::Survey(File& file) const {
  if (std::error_code ignored; std::filesystem::is_other(file.path, ignored)) {
    throw Invalid("{} is not a regular file", file.path)
        .Hint("a load reads its input twice, so save it to a file first");
  }
  const auto object = MakeLocalStore()->Open(file.path);
  file.size = object->size();
  const bool is_parquet =
      file.size > 8 && object->Read(0, 4) == "PAR1" && object->Read(file.size - 4, 4) == "PAR1";
  file.format = options_.format != InputFormat::kDetect ? options_.format
                : is_parquet ? InputFormat::kParquet
                             : FormatByName(options_.name.empty() ? file.path : options_.name);
  if (file.format == InputFormat::kParquet) {
    file.parquet_columns = Reading(file.path, [&] { return DescribeParquet(engine_, file.path); });
    return progress_(file.size);
  }
  file.encoding = options_.encoding.empty() ? DetectEncoding(file.path) : options_.encoding;
  if (file.format == InputFormat::kDetect)
    file.format = FormatOfText(TextInput(file.path, file.encoding).Read());
  if (file.format != InputFormat::kJson)
    file.dialect = DetectDialect(file.path, file.encoding, options_);

  const auto& names = file.dialect.names;
  auto& columns = file.evidence.children;
  for (size_t i = 0; i < names.size(); ++i)
    columns.push_back({names[i].empty() ? PositionalName(i) : names[i]});
  ForEachRecord(file, [&](const Record& record) {
    file.evidence.AddMembers(record.values, file.path, record.line);
  });
  // Spreadsheets leave columns that have neither a name nor a value.
  for (size_t i = names.size(); options_.has_header && i-- > 0;) {
    if (names[i].empty() && !columns[i].has_value)
      columns.erase(columns.begin() + static_cast<int64_t>(i));
  }
  for (const ColumnEvidence& column : columns) {
    for (const size_t way : {0, 1})
      file.shows_mark[way] |= column.numbers[way].possible && column.shows_mark[way];
  }
}

void InputFiles::ForEachRecord(const File& file,
                               const std::function<void(const Record&)>& visit) const {
  TextInput input(file.path, file.encoding);
  const auto reader = file.format == InputFormat::kJson
                          ? OpenJson(input, file.path)
                          : OpenCsv(input, file.path, file.dialect, options_.nulls);
  int64_t reported = 0;
  Record record;
  for (int64_t count = 1; reader->Next(record); ++count) {
    visit(record);
    if (count % 4096 != 0) continue;
    ThrowIfStopped(stop_);
    progress_(input.position() - reported);
    reported = input.position();
  }
  progress_(file.size - reported);
}

// Nothing if the column's numbers can be read both ways, and nothing in the file says which is
// meant.
std::optional<char> InputFiles::MarkOf(const File& file, const ColumnEvidence& column) const {
  if (options_.decimal_mark) return options_.decimal_mark;
  const char delimiter = file.format == InputFormat::kJson ? ',' : file.dialect.delimiter;
  // Between commas, "1,5" is as likely a list as a number, so a decimal comma has to be asked for.
  const auto way =
      OnlyWay(column.shows_mark[0] || column.shows_mark[1] ? column.shows_mark : file.shows_mark);
  if (way == 0 || (way && delimiter != ',')) return way == 0 ? '.' : ',';
  if (!column.unclear_number || (delimiter != ';' && !column.unclear_number->text.contains(',')))
    return '.';
  return std::nullopt;
}

Spelling InputFiles::SpellingOf(const File& file, const Field& field, const ColumnEvidence* own,
                                const ColumnEvidence* all) const {
  Spelling spelling{options_.decimal_mark.value_or('.'),
                    options_.date_order.value_or(DateOrder::kYearFirst)};
  const Type& type = field.type;
  for (const Field& child : type.fields)
    spelling.children.push_back(
        SpellingOf(file, child, MemberOf(own, type, child), MemberOf(all, type, child)));
  if (own == nullptr) return spelling;
  if (type.id >= TypeId::kInt && type.id <= TypeId::kDecimal) {
    const auto mark = MarkOf(file, *own);
    if (!mark) {
      throw own->unclear_number->Blame(
          field.name,
          Invalid("\"{}\" is ambiguous: its mark may start a fraction or group thousands",
                  own->unclear_number->text)
              .Hint("name the decimal mark with --decimal . or --decimal ,"));
    }
    spelling.decimal_mark = *mark;
  }
  if ((type.id == TypeId::kDate || type.is_timestamp()) && !options_.date_order) {
    const auto way =
        OnlyWay(own->shows_order[0] || own->shows_order[1] ? own->shows_order : all->shows_order);
    if (!way && own->unclear_date) {
      throw own->unclear_date->Blame(
          field.name, Invalid("\"{}\" is ambiguous: the day or the month may come first",
                              own->unclear_date->text)
                          .Hint("give --date-order dmy or --date-order mdy"));
    }
    spelling.date_order = way == 1 ? DateOrder::kMonthFirst : DateOrder::kDayFirst;
  }
  return spelling;
}

std::vector<std::string> InputFiles::Notes(bool infers_types) const {
  std::vector<std::string> notes;
  for (const File& file : files_) {
    if (file.dialect.has_title)
      notes.push_back(fmt::format("{}: took line {} as the header; --skip says otherwise",
                                  file.path, file.dialect.first_line));
    if (options_.encoding.empty() && file.encoding == "WINDOWS-1252")
      notes.push_back(file.path + ": read as Windows-1252; --encoding says otherwise");
  }
  for (const ColumnEvidence& column : evidence_.children) {
    if (!infers_types || !column.first_word || column.number_lead <= 0 ||
        FindByName(options_.types, column.name) != nullptr)
      continue;
    const auto& [path, line, text] = *column.first_word;
    notes.push_back(fmt::format(
        "{}:{}: column \"{}\" is string because of \"{}\"; --type and --null say otherwise", path,
        line, column.name, FirstCodePoints(text, 60)));
  }
  return notes;
}

std::vector<Field> InputFiles::InferColumns() const {
  std::vector<Field> columns;
  const auto add = [&](const std::string& name, const auto& infer) {
    const Field* given = FindByName(options_.types, name);
    const Field* known = FindByName(columns, name);
    if (known == nullptr)
      return columns.push_back({.name = name, .type = given != nullptr ? given->type : infer()});
    if (given == nullptr && CanPromote(known->type, infer()))
      columns[known - columns.data()].type = infer();
  };
  for (const File& file : files_) {
    for (const Field& column : file.parquet_columns) add(column.name, [&] { return column.type; });
  }
  for (const ColumnEvidence& column : evidence_.children)
    add(column.name, [&] { return column.InferType(); });
  if (columns.empty())
    throw Invalid("{} is empty, so there are no columns to make a table from", files_[0].path)
        .Hint("create the table first, with CREATE TABLE");
  for (const Field& given : options_.types) {
    if (FindByName(columns, given.name) == nullptr)
      throw Invalid("--type names the column \"{}\", which no file has", given.name);
  }
  return columns;
}

void InputFiles::ReadParquetFile(const File& file, const std::vector<Field>& columns,
                                 const BatchSink& sink) const {
  Reading(file.path, [&] {
    for (const Field& column : file.parquet_columns) {
      if (options_.ignore_extra_columns || FindByName(columns, column.name) != nullptr) continue;
      throw Invalid("column \"{}\" is not in the table", column.name)
          .Hint("add it with ALTER TABLE, or give --ignore-extra-columns");
    }
    ReadParquet(engine_, file.path, columns, [&](Batch batch) {
      ThrowIfStopped(stop_);
      sink(std::move(batch));
    });
  });
  progress_(file.size);
}

void InputFiles::Read(size_t index, const std::vector<Field>& columns,
                      const BatchSink& sink) const {
  const File& file = files_[index];
  if (file.format == InputFormat::kParquet) return ReadParquetFile(file, columns, sink);
  // Without a header, the fields are the table's columns in their order.
  const bool by_position = file.format != InputFormat::kJson && !options_.has_header;
  std::vector<Field> fields = columns;
  for (size_t i = 0; by_position && i < fields.size(); ++i) fields[i].name = PositionalName(i);
  const Spelling spelling =
      SpellingOf(file, {.type = Type::Struct(fields)}, &file.evidence, &evidence_);
  const auto is_known = [&](const ColumnEvidence& column) {
    return FindByName(fields, column.name) != nullptr;
  };
  if (options_.ignore_extra_columns && !file.evidence.children.empty() &&
      std::ranges::none_of(file.evidence.children, is_known)) {
    throw Invalid("{} has none of the table's columns", file.path)
        .Hint("give --no-header if its first row is data");
  }

  BatchBuilder rows(columns);
  const int64_t batch_rows = std::clamp<int64_t>(1'000'000 / std::ssize(columns), 1, 4096);
  ForEachRecord(file, [&](const Record& record) {
    try {
      rows.Add(ConvertMembers(record.values, fields, spelling.children, options_));
    } catch (const Error& error) {
      throw AtLine(file.path, record.line, error);
    }
    if (rows.rows() == batch_rows) sink(rows.Finish());
  });
  sink(rows.Finish());
}

}  // namespace tarn
