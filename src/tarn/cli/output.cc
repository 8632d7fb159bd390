#include "tarn/cli/output.h"

#include <cstdio>
#include <set>
#include <utility>

#include <nlohmann/json.hpp>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/base/units.h"

namespace tarn::cli {
namespace {

using sql::Cell;
using sql::ResultColumn;

// Columns are as wide as the first rows need, so that a long result can stream.
class TableOutput final : public Output {
 public:
  explicit TableOutput(bool counts_rows = true) : counts_rows_(counts_rows) {}

  void Begin(std::span<const ResultColumn> columns) override {
    columns_.assign(columns.begin(), columns.end());
    widths_.clear();
    rows_ = 0;
  }

  void Row(std::span<const Cell> cells) override {
    auto& row = pending_.emplace_back();
    for (const Cell& cell : cells) row.push_back(cell.value_or("NULL"));
    if (++rows_ % 1000 == 0) Flush();
  }

  void End() override {
    if (columns_.empty()) return;
    // Text that has its own layout, such as a plan or a statement.
    if (rows_ > 0 && rows_ < 3 && (columns_.size() == 1 || columns_[0].name == "explain_key") &&
        pending_[0].back().contains('\n')) {
      for (const auto& row : std::exchange(pending_, {})) fmt::println("{}", row.back());
    } else {
      Flush();
      if (counts_rows_) fmt::println("({})", Counted(rows_, "row"));
    }
    std::fflush(stdout);
  }

 private:
  // Control characters would break the table, or drive the terminal.
  static std::string Visible(const std::string& text) {
    std::string shown;
    for (const char c : text)
      shown += c == '\n'                        ? "\\n"
               : c == '\t'                      ? "\\t"
               : static_cast<uint8_t>(c) < 0x20 ? fmt::format("\\x{:02x}", c)
                                                : std::string{c};
    return shown;
  }

  void Print(const std::vector<std::string>& cells) const {
    std::string line;
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::string cell = Visible(cells[i]);
      line += columns_[i].is_number ? fmt::format("{:>{}}  ", cell, widths_[i])
                                    : fmt::format("{:<{}}  ", cell, widths_[i]);
    }
    fmt::println("{}", line.erase(line.find_last_not_of(' ') + 1));
  }

  void Flush() {
    if (widths_.empty()) {
      std::vector<std::string> names;
      std::vector<std::string> rules;
      for (size_t i = 0; i < columns_.size(); ++i) {
        size_t width = CountCodePoints(names.emplace_back(columns_[i].name));
        for (const auto& row : pending_) width = std::max(width, CountCodePoints(Visible(row[i])));
        rules.emplace_back(widths_.emplace_back(width), '-');
      }
      Print(names);
      Print(rules);
    }
    for (const auto& row : std::exchange(pending_, {})) Print(row);
  }

  bool counts_rows_;
  std::vector<ResultColumn> columns_;
  std::vector<size_t> widths_;
  std::vector<std::vector<std::string>> pending_;
  int64_t rows_ = 0;
};

// Null is an empty field, and the empty string is quoted.
class CsvOutput final : public Output {
 public:
  void Begin(std::span<const ResultColumn> columns) override {
    std::vector<Cell> names;
    for (const ResultColumn& column : columns) names.emplace_back(column.name);
    if (!names.empty()) Row(names);
  }

  void Row(std::span<const Cell> cells) override {
    std::vector<std::string> fields;
    for (const Cell& cell : cells) {
      const bool needs_quotes =
          cell && (cell->empty() || cell->find_first_of(",\"\r\n") != std::string::npos);
      fields.push_back(needs_quotes ? Quote(*cell, '"') : cell.value_or(""));
    }
    fmt::println("{}", Join(fields, ","));
  }

  void End() override { std::fflush(stdout); }
};

// Only the end of the script shows which result is the last, so each waits in a temporary file.
class JsonOutput final : public Output {
 public:
  JsonOutput() {
    if (!spool_)
      throw Error(ErrorKind::kUnavailable, "cannot create a temporary file for the result");
  }

  bool wants_json() const override { return true; }

  void Begin(std::span<const ResultColumn> columns) override {
    keys_.clear();
    std::set<std::string> taken;
    for (const ResultColumn& column : columns) {
      std::string name = column.name;
      for (int n = 1; !taken.insert(name).second; ++n) name = fmt::format("{}_{}", column.name, n);
      keys_.push_back(nlohmann::json(name).dump());
    }
    Rewind();
    size_ = 0;
  }

  void Row(std::span<const Cell> cells) override {
    std::string row = size_ == 0 ? "{" : ",\n{";
    for (size_t i = 0; i < cells.size(); ++i)
      row += fmt::format("{}{}:{}", i == 0 ? "" : ",", keys_[i], cells[i].value_or("null"));
    fmt::print(spool_.get(), "{}}}", row);
    size_ += row.size() + 1;
  }

  void End() override {}

  void Finish() override {
    Rewind();
    fmt::print("[");
    for (std::string block; size_ > 0; size_ -= block.size()) {
      block.resize(std::min<size_t>(size_, kMiB));
      if (std::fread(block.data(), block.size(), 1, spool_.get()) != 1)
        throw Error(ErrorKind::kUnavailable, "cannot read the result back from its temporary file");
      fmt::print("{}", block);
    }
    fmt::println("]");
  }

 private:
  void Rewind() {
    if (std::fseek(spool_.get(), 0, SEEK_SET) != 0)
      throw Error(ErrorKind::kUnavailable, "cannot write the result to its temporary file");
  }

  std::unique_ptr<FILE, int (*)(FILE*)> spool_{std::tmpfile(), std::fclose};
  std::vector<std::string> keys_;
  size_t size_ = 0;
};

}  // namespace

std::unique_ptr<Output> MakeOutput(OutputFormat format) {
  if (format == OutputFormat::kJson) return std::make_unique<JsonOutput>();
  if (format == OutputFormat::kCsv) return std::make_unique<CsvOutput>();
  return std::make_unique<TableOutput>();
}

void PrintTable(const std::vector<ResultColumn>& columns,
                const std::vector<std::vector<Cell>>& rows) {
  TableOutput table(/*counts_rows=*/false);
  table.Begin(columns);
  for (const auto& row : rows) table.Row(row);
  table.End();
}

void PrintError(const std::exception& failure) {
  std::fflush(stdout);
  const auto* error = dynamic_cast<const Error*>(&failure);
  const std::string hint =
      error != nullptr && !error->hint().empty() ? "hint: " + error->hint() + "\n" : "";
  std::fputs(fmt::format("error: {}\n{}", failure.what(), hint).c_str(), stderr);
}

}  // namespace tarn::cli
