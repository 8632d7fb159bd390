#include "tarn/migration/compare.h"

#include <ranges>

#include "tarn/base/text.h"
#include "tarn/engine/exact_casts.h"
#include "tarn/service/dataset_json.h"

namespace tarn::migration {
namespace {

template <typename T>
T Parsed(const sql::Cell& cell) {
  return ParseNumber<T>(cell.value_or("0")).value();
}

Schema Numbered(std::vector<Field> columns) {
  FieldId last_id = 0;
  AssignFieldIds(columns, last_id);
  return {.fields = std::move(columns)};
}

// DuckDB's hash of a nested or 128-bit value is weak: it can ignore where the parts are.
std::string Hashable(const std::string& value, const Type& type) {
  if (type.id == TypeId::kMap) return fmt::format("list_sort(map_entries({}))::VARCHAR", value);
  return type.is_nested() || type.id == TypeId::kDecimal || type.id == TypeId::kUuid
             ? value + "::VARCHAR"
             : value;
}

// Each row gets a hash for each column, and one of those. Sums of them ignore the order of rows,
// and unlike their XOR do not let two copies cancel.
class Comparer {
 public:
  Comparer(const Task& task, const CompareRequest& request)
      : task_(task),
        request_(request),
        sides_{Open(task, request.left), Open(task, request.right)} {}

  CompareReport Run() {
    PairColumns();
    ChooseKeys();
    ChooseGroups();
    rows_ = HashedRows();
    CompareSums();
    if (report_.partitions == 0 && !Trim(request_.where).empty())
      throw Invalid("no row matches the condition, so the comparison shows nothing")
          .Hint("correct --where");
    if (!report_.differing.empty()) FindRows();
    return report_;
  }

 private:
  const Field& LeftColumn(const std::string& name) const { return left_.Get(FieldPath{name}); }

  void PairColumns() {
    std::map<std::string, std::string> renames;
    for (const auto& [left, right] : request_.renames) renames[LeftColumn(left).name] = right;
    std::set<std::string> chosen;
    for (const std::string& name : request_.columns) chosen.insert(LeftColumn(name).name);
    const Schema right = Numbered(sides_[1].columns);
    for (const Field& column : sides_[0].columns) {
      if (!chosen.empty() && !chosen.contains(column.name)) continue;
      FieldPath path = {renames.contains(column.name) ? renames[column.name] : column.name};
      if (renames.contains(column.name) && right.Find(path) == nullptr) path = Split(path[0], '.');
      if (!renames.contains(column.name) && right.Find(path) == nullptr) {
        report_.absent_columns.push_back(column.name);
      } else {
        report_.columns.push_back({column.name, {column.type, right.Get(path).type}, path});
      }
    }
    if (report_.columns.empty())
      throw Invalid("the two sides have no column in common").Hint("pair them with --map OLD=NEW");
  }

  // The number of the compared column that is at this path of a side.
  std::optional<size_t> NumberOf(const FieldPath& path, size_t side) const {
    for (size_t i = 0; const CompareReport::Column& column : report_.columns) {
      if (std::ranges::equal(side == 0 ? FieldPath{column.name} : column.right_path, path,
                             EqualsIgnoreCase))
        return i;
      ++i;
    }
    return std::nullopt;
  }

  void ChooseKeys() {
    for (const std::string& key : request_.keys) {
      const auto number = NumberOf({key}, 0);
      if (!number) throw Invalid("the key \"{}\" is not among the compared columns", key);
      keys_.push_back(*number);
    }
    for (size_t side = 0; side < 2 && keys_.empty(); ++side) {
      if (!sides_[side].table) continue;
      const Schema& schema = sides_[side].table->schema();
      for (const FieldId id : schema.identifier_ids) {
        if (const auto number = NumberOf(schema.PathOf(id), side)) keys_.push_back(*number);
      }
      if (keys_.size() < schema.identifier_ids.size()) keys_.clear();
    }
    for (const size_t key : keys_) report_.keys.push_back(report_.columns[key].name);
  }

  void ChooseGroups() {
    for (const std::string& expression : request_.by)
      groups_.emplace_back(expression, expression + "\n");
    for (size_t side = 0; side < 2 && groups_.empty(); ++side) {
      for (const Term& term :
           sides_[side].table ? PartitionTerms(*sides_[side].table) : std::vector<Term>()) {
        const auto number = NumberOf(term.column, side);
        if (!number) continue;
        const auto& [name, types, path, checksums] = report_.columns[*number];
        constexpr std::array kPatterns = {"%Y", "%Y-%m", "%Y-%m-%d", "%Y-%m-%d-%H"};
        if (term.transform.kind == Transform::kIdentity)
          groups_.emplace_back(name, Quote(name, '"'));
        if (term.transform.is_temporal() && term.transform.Accepts(types[0]))
          groups_.emplace_back(term.transform.Of(name),
                               fmt::format("strftime({}::TIMESTAMP, '{}')", Quote(name, '"'),
                                           kPatterns[term.transform.kind - Transform::kYear]));
      }
    }
  }

  // The right's values take the left's types. One that does not fit is kept as text beside them.
  std::string Side(size_t side) const {
    std::vector<std::string> outputs = {fmt::format("{} AS _tarn_side", side)};
    for (size_t i = 0; const auto& [name, types, path, checksums] : report_.columns) {
      const std::string value = side == 0 ? Quote(name, '"') : QuotedPath(path);
      const bool converts = SqlType(types[side]) != SqlType(types[0]);
      outputs.push_back(fmt::format(
          "{} AS {}, {} AS _tarn_unfit_{}",
          converts ? fmt::format("TRY_CAST({} AS {})", value, SqlType(types[0])) : value,
          Quote(name, '"'),
          converts ? fmt::format("CASE WHEN {} THEN {}::VARCHAR END",
                                 IsLossy(value, types[1], types[0]), value)
                   : "NULL::VARCHAR",
          i++));
    }
    return fmt::format("SELECT {} FROM {}", Join(outputs, ", "), sides_[side].sql);
  }

  std::string HashedRows() const {
    std::vector<std::string> outputs = {"_tarn_side AS side"};
    std::vector<std::string> hashes;
    for (size_t i = 0; i < report_.columns.size(); ++i) {
      const std::string value = Quote(report_.columns[i].name, '"');
      outputs.push_back(
          fmt::format("CASE WHEN _tarn_unfit_{0} IS NULL THEN hash({2}) ELSE "
                      "hash(_tarn_unfit_{0}, 0) END AS h{0}, "
                      "coalesce(_tarn_unfit_{0}, {1}::VARCHAR) AS t{0}",
                      i, value, Hashable(value, report_.columns[i].types[0])));
      hashes.push_back(fmt::format("h{}", i));
    }
    std::vector<std::string> labels = {"NULL"};
    for (const auto& [name, expression] : groups_)
      labels.push_back(fmt::format("{} || coalesce(({})::VARCHAR, 'null')", Quote(name + "=", '\''),
                                   expression));
    std::vector<std::string> keys;
    keys.reserve(keys_.size());
    for (const size_t key : keys_) keys.push_back(hashes[key]);
    return fmt::format(
        "(SELECT *, hash(hash({})) AS whole, hash(hash({})) AS identity FROM (SELECT {}, "
        "concat_ws('/', {}) "
        "AS part FROM ({} UNION ALL {}) WHERE (\n{}\n)))",
        Join(hashes, ", "), Join(keys.empty() ? hashes : keys, ", "), Join(outputs, ", "),
        Join(labels, ", "), Side(0), Side(1),
        Trim(request_.where).empty() ? "true" : request_.where);
  }

  void CompareSums() {
    const size_t columns = report_.columns.size();
    const auto sum = [](const std::string& hash) {
      return fmt::format(", (sum({}) % 18446744073709551616)::UBIGINT", hash);
    };
    std::string query = "SELECT part, side, count(*)" + sum("whole");
    for (size_t i = 0; i < columns; ++i) query += sum(fmt::format("h{}", i));
    struct Sums {
      CompareReport::Partition partition;
      std::vector<CompareReport::Pair<uint64_t>> columns;
    };
    std::map<std::string, Sums> all;
    for (const auto& row : task_.reader.Rows(query + " FROM " + rows_ + " GROUP BY part, side")) {
      const auto side = Parsed<size_t>(row[1]);
      Sums& sums = all[*row[0]];
      sums.columns.resize(columns);
      report_.rows[side] += sums.partition.rows[side] = Parsed<int64_t>(row[2]);
      sums.partition.checksums[side] = Parsed<uint64_t>(row[3]);
      for (size_t i = 0; i < columns; ++i)
        report_.columns[i].checksums[side] += sums.columns[i][side] = Parsed<uint64_t>(row[4 + i]);
    }
    report_.partitions = std::ssize(all);
    for (auto& [name, sums] : all) {
      CompareReport::Partition& partition = sums.partition;
      partition.name = name;
      for (const auto& [column, pair] : std::views::zip(report_.columns, sums.columns)) {
        if (pair[0] != pair[1]) partition.columns.push_back(column.name);
      }
      if (partition.rows[0] != partition.rows[1] ||
          partition.checksums[0] != partition.checksums[1] || !partition.columns.empty())
        report_.differing.push_back(std::move(partition));
    }
  }

  void FindRows() {
    std::vector<std::string> names;
    names.reserve(report_.differing.size());
    for (const auto& partition : report_.differing) names.push_back(Quote(partition.name, '\''));
    const std::string suspects =
        fmt::format("{} WHERE part IN (SELECT unnest([{}]))", rows_, Join(names, ", "));
    const auto found =
        task_.reader.Rows(fmt::format("SELECT kind, total, sample.identity, sample.l, sample.r "
                                      "FROM (SELECT kind, total, unnest(samples) AS "
                                      "sample FROM (SELECT CASE WHEN r < l THEN 0 WHEN l = 0 THEN "
                                      "1 WHEN r > l THEN 2 ELSE 3 END AS kind, "
                                      "sum(greatest(abs(l - r), 1)) AS total, min_by({{identity: "
                                      "identity, l: l, r: r}}, identity, {}) AS "
                                      "samples FROM (SELECT identity, count_if(side = 0)::BIGINT "
                                      "AS l, count_if(side = 1)::BIGINT AS r, "
                                      "sum((1 - 2 * side) * whole::HUGEINT) AS balance FROM {} "
                                      "GROUP BY identity) WHERE l <> r OR "
                                      "balance <> 0 GROUP BY kind)) ORDER BY 1, 3",
                                      std::max<int64_t>(request_.samples, 1), suspects));
    std::map<std::string, size_t> by_identity;
    for (const auto& row : found) {
      const char* kind = CompareReport::kKinds[Parsed<size_t>(row[0])];
      report_.counts[kind] = Parsed<int64_t>(row[1]);
      if (request_.samples == 0) continue;
      by_identity[*row[2]] = report_.samples.size();
      report_.samples.push_back({kind, {Parsed<int64_t>(row[3]), Parsed<int64_t>(row[4])}});
    }
    if (!by_identity.empty()) ReadSamples(suspects, by_identity);
  }

  // Of several rows with one key, each side shows the one that it has most in excess.
  void ReadSamples(const std::string& suspects, const std::map<std::string, size_t>& by_identity) {
    std::string texts;
    for (size_t i = 0; i < report_.columns.size(); ++i) texts += fmt::format(", any_value(t{})", i);
    const std::string identities =
        Join(by_identity | std::views::keys | std::ranges::to<std::vector>(), ", ");
    for (const auto& row :
         task_.reader.Rows(fmt::format("SELECT identity, shown{} FROM range(2) AS sides(shown), {} "
                                       "AND identity IN ({}) GROUP BY identity, "
                                       "shown, whole HAVING bool_or(side = shown) ORDER BY "
                                       "sum(if(side = shown, 1, -1)) DESC LIMIT 100000",
                                       texts, suspects, identities))) {
      auto& values = report_.samples[by_identity.at(*row[0])].values[Parsed<size_t>(row[1])];
      if (values.empty()) values = {row.begin() + 2, row.end()};
    }
  }

  const Task& task_;
  const CompareRequest& request_;
  CompareReport::Pair<Relation> sides_;
  Schema left_ = Numbered(sides_[0].columns);
  std::vector<size_t> keys_;
  std::vector<std::pair<std::string, std::string>> groups_;  // A label and its SQL.
  std::string rows_;
  CompareReport report_;
};

}  // namespace

CompareReport CompareRows(const Task& task, const CompareRequest& request) {
  return Comparer(task, request).Run();
}

}  // namespace tarn::migration
