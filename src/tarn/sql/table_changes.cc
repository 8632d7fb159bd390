#include "tarn/sql/table_changes.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parser/parsed_data/create_view_info.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>
#include <fmt/format.h>

#include "tarn/base/calendar.h"
#include "tarn/base/text.h"
#include "tarn/engine/duck_errors.h"
#include "tarn/sql/context.h"
#include "tarn/sql/grammar.h"

namespace tarn::sql {
namespace {

AsOf EndOfRange(const Context& context, const duckdb::Value& value) {
  const bool is_text = value.type().id() == duckdb::LogicalTypeId::VARCHAR;
  return context.ToAsOf(
      value, is_text ? ParseMoment(value.ToString()).has_value() : !value.type().IsNumeric());
}

// Oldest first.
std::vector<Version> VersionsBetween(const Table& table, const AsOf& from, const ReadPoint& to) {
  std::map<SnapshotId, Version> retained;
  for (Version& version : table.versions()) retained[version.id] = std::move(version);
  const auto* time = std::get_if<AtTime>(&from);
  const SnapshotId first = time != nullptr ? -1 : table.Resolve(from).snapshot.value_or(-1);
  std::vector<Version> range;
  for (auto id = to.snapshot; id && (range.empty() || range.back().id != first);
       id = range.back().parent) {
    if (!retained.contains(*id)) break;
    if (time != nullptr && retained[*id].timestamp_ms < time->ms) break;
    range.push_back(retained[*id]);
  }
  if (first != -1 && (range.empty() || range.back().id != first)) {
    throw Invalid("snapshot {} of {} is not an ancestor of snapshot {}", first,
                  table.name().ToString(), to.snapshot.value_or(0))
        .Hint("give the older end first, and both from one branch");
  }
  if (!range.empty() && range.back().parent && !retained.contains(*range.back().parent)) {
    throw NotFound(
        "the changes of snapshot {} of {} are no longer known: the one before it has expired",
        range.back().id, table.name().ToString())
        .Hint("start from a later snapshot");
  }
  std::ranges::reverse(range);
  return range;
}

// Files, each with the snapshot id of the commit that it is of.
struct Side {
  void Add(SnapshotId commit, std::span<const FileTask> more) {
    tasks.insert(tasks.end(), more.begin(), more.end());
    commits.resize(tasks.size(), std::to_string(commit));
  }

  std::vector<FileTask> tasks;
  std::vector<std::string> commits;
};

// The files whose live rows some commits changed, as they were before each commit and after it.
struct Sides {
  Side before;
  Side after;
};

class ChangeQuery {
 public:
  ChangeQuery(Context& context, TablePtr table, ReadPoint point)
      : context_(context), table_(std::move(table)), point_(std::move(point)) {
    std::vector<std::string> names;
    for (const Field& field : point_.schema->fields) names.push_back(QuoteName(field.name));
    columns_ = Join(names, ", ");
  }

  // Rows are the same row where their ids are, and changed where their sequence numbers differ.
  std::string ByLineage(const Sides& sides) const {
    const std::string extra =
        ", _row_id AS _tarn_id, _last_updated_sequence_number AS _tarn_sequence";
    const auto changed = [&](const char* side, const char* other) {
      return fmt::format(
          "FROM {} a ANTI JOIN {} b USING (_commit_version, _tarn_id, _tarn_sequence)", side,
          other);
    };
    return Paired(Rows(sides.before, extra), Rows(sides.after, extra), changed("old", "new"),
                  changed("new", "old"), "a._tarn_id = b._tarn_id");
  }

  // Rows that a rewrite only carried over cancel out. Identifier fields pair the rest.
  std::string ByValue(const Sides& sides) const {
    std::vector<std::string> same;
    for (const FieldId id : point_.schema->identifier_ids) {
      std::string path;
      for (const std::string& name : point_.schema->PathOf(id)) path += "." + QuoteName(name);
      same.push_back(fmt::format("a{0} = b{0}", path));
    }
    return Paired(Rows(sides.before, ""), Rows(sides.after, ""), "FROM old EXCEPT ALL FROM new",
                  "FROM new EXCEPT ALL FROM old", same.empty() ? "false" : Join(same, " AND "));
  }

  std::string Whole(const Sides& sides) const {
    return Rows(sides.before, ", 'delete' AS _change_type") + " UNION ALL " +
           Rows(sides.after, ", 'insert'");
  }

  std::string Recorded(const Side& files) const {
    auto schema = std::make_shared<Schema>(*point_.schema);
    schema->fields.push_back(hidden::ChangeType());
    return Rows(files, ", _change_type", schema);
  }

 private:
  std::string Rows(const Side& side, const std::string& extra,
                   const std::shared_ptr<const Schema>& schema = nullptr) const {
    return fmt::format("SELECT {}{}, ([{}]::BIGINT[])[_tarn_task + 1] AS _commit_version FROM {}",
                       columns_, extra, Join(side.commits, ", "),
                       context_.Hold(table_, {point_.snapshot, schema ? schema : point_.schema},
                                     {side.tasks, std::ssize(side.tasks)}));
  }

  std::string Paired(const std::string& old_rows, const std::string& new_rows,
                     const std::string& gone, const std::string& came,
                     const std::string& same_row) const {
    const auto label = [&](const char* side, const char* other, const char* paired,
                           const char* alone) {
      return fmt::format(
          "SELECT {}, CASE WHEN EXISTS (FROM {} b WHERE a._commit_version = b._commit_version AND "
          "{}) THEN '{}' ELSE '{}' END "
          "AS _change_type, _commit_version FROM {} a",
          columns_, other, same_row, paired, alone, side);
    };
    return fmt::format(
        "(WITH old AS ({}), new AS ({}), gone AS ({}), came AS ({}) {} UNION ALL {})", old_rows,
        new_rows, gone, came, label("gone", "came", "update_preimage", "delete"),
        label("came", "gone", "update_postimage", "insert"));
  }

  Context& context_;
  TablePtr table_;
  ReadPoint point_;
  std::string columns_;
};

std::string ChangesSql(Context& context, const duckdb::vector<duckdb::Value>& arguments) {
  if (arguments.size() < 2 || arguments.size() > 3)
    throw Invalid("table_changes takes a table, a start, and optionally an end");
  const TableRef ref = context.Resolve(arguments[0].ToString());
  context.caller().Require(Privilege::kSelect, ref.name);
  const TablePtr table = context.transaction().Load(ref.name);
  const ReadPoint end =
      table->Resolve(arguments.size() == 3 ? EndOfRange(context, arguments[2]) : ref.branch());

  Sides with_ids;
  Sides without_ids;
  std::string commits = "(NULL::BIGINT, NULL::BIGINT, 0)";
  Sides whole;
  Side recorded;
  for (int order = 0;
       const Version& version : VersionsBetween(*table, EndOfRange(context, arguments[1]), end)) {
    const FileChanges changes = table->ChangesOf(version, end.schema);
    const bool has_ids =
        table->has_row_lineage() && std::ranges::all_of(changes.before, [](const FileTask& task) {
          return task.file->first_row_id.has_value();
        });
    Sides& sides = has_ids ? with_ids : without_ids;
    sides.before.Add(version.id, changes.before);
    sides.after.Add(version.id, changes.after);
    whole.before.Add(version.id, changes.deleted);
    whole.after.Add(version.id, changes.inserted);
    recorded.Add(version.id, changes.recorded);
    commits += fmt::format(", ({}, {}, {})", version.id, version.timestamp_ms, ++order);
  }
  const ChangeQuery query(context, table, end);
  std::string rows = query.ByValue(without_ids);
  if (table->has_row_lineage()) rows += " UNION ALL " + query.ByLineage(with_ids);
  if (!whole.before.tasks.empty() || !whole.after.tasks.empty())
    rows += " UNION ALL " + query.Whole(whole);
  if (!recorded.tasks.empty()) rows += " UNION ALL " + query.Recorded(recorded);
  return fmt::format(
      "SELECT c.*, timezone('UTC', epoch_ms(v.ms)) AS _commit_timestamp FROM ({}) c JOIN (VALUES "
      "{}) v(id, ms, n) "
      "ON c._commit_version = v.id ORDER BY v.n, c._change_type IN ('insert', 'update_postimage')",
      rows, commits);
}

}  // namespace

void RegisterTableChanges(duckdb::DatabaseInstance& database) {
  duckdb::TableFunction function("table_changes", {duckdb::LogicalType::VARCHAR}, nullptr);
  function.varargs = duckdb::LogicalType::ANY;
  function.bind_replace =
      [](duckdb::ClientContext& client,
         duckdb::TableFunctionBindInput& input) -> duckdb::unique_ptr<duckdb::TableRef> {
    const std::string sql = ForDuck([&] { return ChangesSql(Context::Of(client), input.inputs); });
    return duckdb::make_uniq<duckdb::SubqueryRef>(duckdb::CreateViewInfo::ParseSelect(sql),
                                                  "table_changes");
  };
  duckdb::ExtensionLoader(database, "tarn").RegisterFunction(function);
}

}  // namespace tarn::sql
