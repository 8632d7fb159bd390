// RESTORE, and the procedures that move branches.
#include <algorithm>

#include "tarn/base/text.h"
#include "tarn/engine/change_recorder.h"
#include "tarn/engine/to_batch.h"
#include "tarn/sql/grammar.h"
#include "tarn/sql/results.h"
#include "tarn/sql/statements.h"
#include "tarn/storage/pending_files.h"

namespace tarn::sql {
namespace {

// Otherwise the feed would tell other engines of every row in the files that a restore swaps.
void RecordRestore(Context& context, const TablePtr& restored) {
  const auto files = std::make_shared<PendingFiles>(restored->store());
  ChangeRecorder recorder(context.engine(), *restored, *files, context.engine().resources());
  const BatchConverter converter(restored->schema().fields);
  const std::string name = SqlName(restored->name());
  for (const auto& [type, change] :
       {std::pair("delete", RowChange::kDelete), {"insert", RowChange::kInsert}}) {
    context.Query(fmt::format("FROM table_changes({}, {}) WHERE _change_type = '{}'",
                              Quote(name, '\''), *restored->Head().snapshot, type),
                  [&](duckdb::DataChunk& rows) { recorder.Add(change, converter.Convert(rows)); });
  }
  Change change{.kind = Change::kModify, .verb = "restore"};
  recorder.Finish(change);
  if (!change.empty()) context.transaction().Stage(restored->Stage(std::move(change), files));
}

Listing MoveBranch(Context& context, const TablePtr& table, alter::MoveBranch move,
                   const AsOf& to) {
  context.caller().Require(move.only_forward ? Privilege::kModify : Privilege::kManage,
                           table->name());
  const auto snapshot = table->Resolve(to).snapshot;
  if (!snapshot) throw Invalid("{} has no snapshot yet", table->name().ToString());
  move.snapshot = *snapshot;
  Listing result = CountListing({{"previous_snapshot_id", 0}, {"current_snapshot_id", *snapshot}});
  const auto refs = table->refs();
  result.rows[0][0] = refs.contains(move.name) ? Value(refs.at(move.name).snapshot) : Value();
  const TablePtr moved = table->Stage(move);
  context.transaction().Stage(moved);
  if (moved->rules().records_changes && moved->schema().id == table->schema().id &&
      !context.transaction().is_open())
    RecordRestore(context, moved);
  return result;
}

// By position, or as `name => value`.
std::vector<duckdb::Value> ParseArguments(Context& context, Parser& in,
                                          const std::string& procedure,
                                          const std::vector<std::string>& names) {
  std::vector<duckdb::Value> arguments(names.size());
  const Error usage = Invalid("{} takes ({})", procedure, Join(names, ", "));
  size_t next = 0;
  in.List([&] {
    const Token& first = in.Peek();
    if (in.Peek(1).Is("=") && in.Peek(2).Is(">")) {
      next = std::ranges::find(names, Lower(in.Name())) - names.begin();
      in.Expect("= >");
    }
    if (next >= names.size()) throw in.At(first, usage);
    arguments[next++] = context.Evaluate(context.Rewrite(in.Until({","})));
  });
  in.ExpectEnd();
  if (std::ranges::any_of(arguments, &duckdb::Value::IsNull)) throw Error(usage);
  return arguments;
}

}  // namespace

Listing Restore(Context& context, Parser& in) {
  in.Accept("TABLE");
  const TableRef ref = context.ParseRef(in);
  in.Accept("TO");
  const auto travel = ParseTimeTravel(in);
  if (!travel) throw in.Expected("VERSION AS OF or TIMESTAMP AS OF");
  in.ExpectEnd();
  const AsOf to =
      context.ToAsOf(context.Evaluate(context.Rewrite(travel->expression)), travel->by_time);
  return MoveBranch(context, context.transaction().Load(ref.name), {ref.branch()}, to);
}

std::optional<Listing> Call(Context& context, Parser& in) {
  const std::vector<std::string> path = in.Path();
  const std::string name = Lower(path.back());
  const bool forwards = name == "fast_forward";
  const bool by_time = name == "rollback_to_timestamp";
  if (!forwards && !by_time && name != "rollback_to_snapshot" && name != "set_current_snapshot") {
    if (path.size() == 1) return std::nullopt;
    throw Unsupported("the procedure {} is not supported", name)
        .Hint(
            "there are fast_forward, rollback_to_snapshot, rollback_to_timestamp and "
            "set_current_snapshot");
  }
  const auto arguments = ParseArguments(
      context, in, name,
      forwards ? std::vector<std::string>{"table", "branch", "to"}
               : std::vector<std::string>{"table", by_time ? "timestamp" : "snapshot_id"});
  const TableRef ref = context.Resolve(arguments[0].ToString());
  return MoveBranch(
      context, context.transaction().Load(ref.name),
      {.name = forwards ? arguments[1].ToString() : ref.branch(), .only_forward = forwards},
      context.ToAsOf(arguments.back(), by_time));
}

}  // namespace tarn::sql
