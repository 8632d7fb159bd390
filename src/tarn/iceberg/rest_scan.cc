#include "tarn/iceberg/rest_scan.h"

#include <algorithm>
#include <ranges>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/iceberg/scan.h"
#include "tarn/table/pruning.h"
#include "tarn/table/value_codec.h"

namespace tarn::iceberg {
namespace {

// Gives a predicate that holds for at least the rows that the expression matches.
class FilterReader {
 public:
  FilterReader(const Schema& schema, bool case_sensitive)
      : schema_(schema), case_sensitive_(case_sensitive) {}

  const Field& Named(const std::string& name) const {
    const Field* found = nullptr;
    ForEachField(schema_.fields, [&](const Field& field) {
      if (!Lower(name).ends_with(Lower(field.name))) return;
      const std::string path = Join(schema_.PathOf(field.id), ".");
      if (path == name || (!case_sensitive_ && found == nullptr && EqualsIgnoreCase(path, name)))
        found = &field;
    });
    if (found == nullptr) throw Invalid("the table has no column \"{}\"", name);
    return *found;
  }

  Predicate Read(const Json& json, bool negated = false) const {
    const std::string type = json.is_boolean() ? json.dump() : json.at("type").get<std::string>();
    if (type == "true" || type == "false")
      return {(type == "true") != negated ? Predicate::kTrue : Predicate::kFalse};
    if (type == "not") return Read(json.at("child"), !negated);
    if (type == "and" || type == "or") {
      std::vector parts = {Read(json.at("left"), negated), Read(json.at("right"), negated)};
      return (type == "and") != negated ? Predicate::All(std::move(parts))
                                        : Predicate::Any(std::move(parts));
    }
    return Leaf(type, json, negated);
  }

 private:
  // Null for anything but a scalar column.
  const Field* Operand(const Json& json) const {
    const Json& term = json.contains("term")   ? json["term"]
                       : json.contains("left") ? json["left"]
                                               : json.at("child");
    const Field* field = nullptr;
    if (json.contains("term") && term.is_string()) {
      field = &Named(term);
    } else if (term.is_object() && term.at("type") == "reference") {
      field = term.contains("id") ? schema_.Find(term["id"].get<FieldId>())
                                  : &Named(term.contains("name") ? term["name"] : term.at("term"));
    }
    return field != nullptr && schema_.IsScalar(field->id) ? field : nullptr;
  }

  // Nothing unless all are literals of the field's type.
  static std::optional<Values> Literals(const Field& field, const Json& json) {
    Json all = Json::array();
    for (const char* member : {"value", "right"}) {
      if (json.contains(member)) all.push_back(json[member]);
    }
    if (json.contains("values"))
      all = json["values"].is_object() ? json["values"].at("values") : json["values"];
    Values values;
    for (const Json& each : all) {
      const Json literal = each.is_object() ? each.value("value", Json()) : each;
      if (!literal.is_primitive() || literal.is_null()) return std::nullopt;
      auto value =
          FromText(field.type, literal.is_string() ? literal.get<std::string>() : literal.dump());
      if (!value) return std::nullopt;
      values.push_back(*std::move(value));
    }
    return values;
  }

  Predicate Leaf(const std::string& type, const Json& json, bool negated) const {
    using enum Predicate::Op;
    struct Test {
      std::string_view name;
      std::string_view opposite_name;
      Predicate::Op op;
      Predicate::Op opposite;
    };
    static constexpr Test kTests[] = {
        {"is-null", "not-null", kIsNull, kNotNull},
        {"is-nan", "not-nan", kOpaque, kOpaque},
        {"lt", "gt-eq", kLess, kGreaterOrEqual},
        {"gt", "lt-eq", kGreater, kLessOrEqual},
        {"eq", "not-eq", kIn, kNotIn},
        {"in", "not-in", kIn, kNotIn},
        {"starts-with", "not-starts-with", kStartsWith, kNotStartsWith}};
    const auto* test = std::ranges::find_if(
        kTests, [&](const Test& t) { return type == t.name || type == t.opposite_name; });
    if (test == std::end(kTests)) throw Invalid("there is no predicate \"{}\"", type);
    const Predicate::Op op = (type == test->name) != negated ? test->op : test->opposite;
    const Field* field = Operand(json);
    if (field == nullptr || op == kOpaque) return {kOpaque};
    if (test->op == kIsNull) return Predicate::Of(op, *field);
    // Engines differ on how NaN compares, so a negation must not drop it.
    auto values = Literals(*field, json);
    if (!values || values->empty() || (negated && field->type.is_floating()) ||
        (test->op == kStartsWith && field->type.id != TypeId::kString))
      return {kOpaque};
    Predicate predicate = Predicate::Of(op, *field, *std::move(values));
    // Iceberg's logic has two values, so a negation holds for null.
    if (!negated && op != kNotIn && op != kNotStartsWith) return predicate;
    return Predicate::Any({std::move(predicate), Predicate::Of(kIsNull, *field)});
  }

  const Schema& schema_;
  bool case_sensitive_;
};

// The files that appends added after `start`, up to and including `end`.
std::vector<FileTask> PlanAppends(const IcebergTable& table, SnapshotId start, SnapshotId end,
                                  const Predicate& filter) {
  const TableMetadata& metadata = table.metadata();
  std::vector<const Snapshot*> snapshots = metadata.Ancestors(end);
  const auto first = std::ranges::find(snapshots, start, &Snapshot::id);
  if (first == snapshots.end() && snapshots.back()->parent != start)
    throw Invalid("snapshot {} is not an ancestor of snapshot {}", start, end);
  snapshots.erase(first, snapshots.end());
  std::vector<FileTask> tasks;
  for (const Snapshot* snapshot : snapshots | std::views::reverse) {
    if (snapshot->operation() != "append") continue;
    for (const ManifestEntry& entry : ChangesOf(table.home()->manifests, metadata, *snapshot)) {
      if (entry.is_live() && entry.file->content == Content::kData &&
          MightMatch(filter, *entry.file, metadata.Spec(entry.file->spec_id)))
        tasks.push_back({entry.file});
    }
  }
  return tasks;
}

}  // namespace

RestScan::RestScan(const IcebergTable& table, const Json& request)
    : specs_(table.metadata().specs), filter_(Optional<Json>(request, "filter").value_or(true)) {
  const auto snapshot = Optional<SnapshotId>(request, "snapshot-id");
  const auto start = Optional<SnapshotId>(request, "start-snapshot-id");
  const auto end = Optional<SnapshotId>(request, "end-snapshot-id");
  if (start.has_value() != end.has_value() || (snapshot && start))
    throw Invalid("give snapshot-id, or both start-snapshot-id and end-snapshot-id");
  const auto last = end ? end : snapshot;
  if (last && table.metadata().FindSnapshot(last) == nullptr)
    throw Invalid("the table has no snapshot {}", *last);
  const ReadPoint point = last ? table.Resolve(*last) : table.Head();
  const FilterReader reader(
      Optional<bool>(request, "use-snapshot-schema") == true ? *point.schema : table.schema(),
      Optional<bool>(request, "case-sensitive") != false);
  for (const Json& name : Items(request, "stats-fields"))
    stats_fields_.insert(reader.Named(name).id);
  const Predicate filter = reader.Read(filter_);
  tasks_ = start ? PlanAppends(table, *start, *end, filter) : table.Plan(point, filter).tasks;
  // It is repeated in every task, and a client that gets none uses its own.
  if (filter_.dump().size() > 4096) filter_ = nullptr;
}

Json RestScan::FileJson(const DataFile& file) const {
  constexpr const char* kContents[] = {"data", "position-deletes", "equality-deletes"};
  Json json = {{"spec-id", file.spec_id},    {"content", kContents[static_cast<int>(file.content)]},
               {"file-path", file.path},     {"file-format", Lower(file.format)},
               {"partition", Json::array()}, {"file-size-in-bytes", file.size},
               {"record-count", file.rows}};
  for (const auto& [field, value] :
       std::views::zip(specs_.at(file.spec_id).fields, file.partition)) {
    if (const auto* number = std::get_if<double>(&value); number && !std::isfinite(*number))
      throw Unsupported("cannot send a plan with the partition {}={}: JSON has no such number",
                        field.name, *number)
          .Hint("let the engine plan this table itself");
    json["partition"].push_back(ValueJson(field.result_type(), value));
  }
  if (file.key_metadata) json["key-metadata"] = Upper(ToHex(*file.key_metadata));
  if (!file.split_offsets.empty()) json["split-offsets"] = file.split_offsets;
  if (!file.equality_ids.empty()) json["equality-ids"] = file.equality_ids;
  SetIfPresent(json, "sort-order-id", file.sort_order_id);
  SetIfPresent(json, "first-row-id", file.first_row_id);
  SetIfPresent(json, "referenced-data-file", file.referenced_file);
  SetIfPresent(json, "content-offset", file.content_offset);
  SetIfPresent(json, "content-size-in-bytes", file.content_size);
  for (const ColumnStats& stats : file.stats) {
    if (file.content != Content::kData || !stats_fields_.contains(stats.field)) continue;
    const auto add = [&](const char* map, const auto& value) {
      if (!value) return;
      json[map]["keys"].push_back(stats.field);
      json[map]["values"].push_back(*value);
    };
    // Iceberg Java reads a bound as its stored bytes.
    const auto hex = [](const std::string& bytes) { return Upper(ToHex(bytes)); };
    add("column-sizes", stats.size);
    add("value-counts", stats.values);
    add("null-value-counts", stats.nulls);
    add("nan-value-counts", stats.nans);
    add("lower-bounds", stats.lower.transform(hex));
    add("upper-bounds", stats.upper.transform(hex));
  }
  return json;
}

Json RestScan::Page(size_t first, size_t count) const {
  Json tasks = Json::array();
  Json deletes = Json::array();
  std::map<std::string, size_t> places;
  for (const FileTask& task : tasks_ | std::views::drop(first) | std::views::take(count)) {
    Json json = {{"data-file", FileJson(*task.file)}};
    if (!filter_.is_null()) json["residual-filter"] = filter_;
    for (const FilePtr& file : task.deletes) {
      const auto [place, is_new] = places.try_emplace(file->Identity(), places.size());
      if (is_new) deletes.push_back(FileJson(*file));
      json["delete-file-references"].push_back(place->second);
    }
    tasks.push_back(std::move(json));
  }
  Json page = {{"file-scan-tasks", std::move(tasks)}};
  if (!deletes.empty()) page["delete-files"] = std::move(deletes);
  return page;
}

}  // namespace tarn::iceberg
