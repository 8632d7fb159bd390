// optimize
#include "tarn/base/clock.h"
#include "tarn/base/units.h"
#include "tarn/cli/output.h"
#include "tarn/cli/remote_tables.h"
#include "tarn/cli/replies.h"
#include "tarn/maintenance/runs.h"

namespace tarn::cli {
namespace {

void PrintCold(const OptimizeReport& report) {
  if (const TierCost& cold = report.cold_skipped; cold.files > 0) {
    fmt::println(
        "Skipped {} ({}), since reading would move them back to the Frequent tier; --include-cold "
        "takes them",
        Counted(cold.files, "cold file"), FormatSize(cold.bytes));
  }
  if (const TierCost& cold = report.cold_taken; cold.files > 0) {
    fmt::println("Including {} ({}) adds a cost of {} a month until they cool again, and {} once",
                 Counted(cold.files, "cold file"), FormatSize(cold.bytes),
                 FormatDollars(cold.savings), FormatDollars(cold.retrieval + cold.early_deletion));
  }
}

void PrintCompaction(const std::string& table, const OptimizeReport& report, bool dry_run,
                     double seconds) {
  if (!report.tidying.empty())
    return fmt::println("{} the manifests of {}: {}", dry_run ? "Would rewrite" : "Rewrote", table,
                        report.tidying);
  if (report.groups.empty()) return fmt::println("{} has nothing to compact", table);
  const std::string order =
      report.strategy == Strategy::kBinpack ? "" : fmt::format(", by {}", NameOf(report.strategy));
  if (dry_run) {
    std::vector<std::vector<sql::Cell>> rows;
    rows.reserve(report.groups.size());
    for (const auto& group : report.groups)
      rows.push_back({group.partition.empty() ? "(whole table)" : group.partition,
                      FormatCount(group.files), FormatSize(group.bytes), group.reason});
    PrintTable({{"partition"}, {"files", true}, {"size", true}, {"reason"}}, rows);
    return fmt::println("Would compact {} ({}) of {}{}", Counted(report.files_in, "file"),
                        FormatSize(report.bytes_in), table, order);
  }
  fmt::println("Compacted {}: {} ({}) into {} ({}) in {:.2f} s{}", table,
               Counted(report.files_in, "file"), FormatSize(report.bytes_in),
               Counted(report.files_out, "file"), FormatSize(report.bytes_out), seconds, order);
  if (report.cluster_tasks > 0) fmt::println("Spark ran {}", Counted(report.cluster_tasks, "task"));
  if (!order.empty()) return;
  for (const auto& [way, bytes] : {std::pair("row-group splice", report.moved.row_group_splice),
                                   {"page splice", report.moved.page_splice},
                                   {"rewrite", report.moved.rewrite}})
    fmt::println("  {:<16} {:>10} {:>4}%", way, FormatSize(bytes),
                 bytes * 100 / std::max<int64_t>(report.bytes_in, 1));
}

OptimizeReport OptimizeHere(Warehouse& warehouse, const TableName& table,
                            const OptimizeRequest& request, const std::stop_token& stop) {
  Job job(warehouse.engine(), warehouse.catalog(), table, Privilege::kModify, stop,
          warehouse.prices());
  return Optimize(job, request);
}

}  // namespace

int RunOptimize(const Environment& env, const TableName& table, const OptimizeRequest& request) {
  const Stopwatch watch;
  const std::stop_token stop = env.interrupts.Renew();
  const OptimizeReport report = env.server != nullptr
                                    ? Optimize(*env.server, table, request, stop)
                                    : OptimizeHere(env.warehouse, table, request, stop);
  if (!report.warning.empty()) fmt::println(stderr, "warning: {}", report.warning);
  if (!env.json) {
    PrintCompaction(table.ToString(), report, request.dry_run, watch.Seconds());
    PrintCold(report);
    return kDone;
  }
  Document document = {{"table", table.ToString()}, {"dry_run", request.dry_run}};
  for (const auto& [name, count] : report.Counts()) document[name] = count;
  const TierCost& taken = report.cold_taken;
  document.update(
      {{"seconds", watch.Seconds()},
       {"strategy", NameOf(report.strategy)},
       {"commits", report.commits},
       {"conflicts", report.conflicts},
       {"metadata_rewrite", report.tidying.empty() ? Document() : Document(report.tidying)},
       {"cold_files_skipped", report.cold_skipped.files},
       {"cold_bytes_skipped", report.cold_skipped.bytes},
       {"cold_files_included", taken.files},
       {"cold_bytes_included", taken.bytes},
       {"added_monthly_cost", taken.savings},
       {"retrieval_cost", taken.retrieval},
       {"early_deletion_cost", taken.early_deletion},
       {"spark_tasks", report.cluster_tasks},
       {"warning", report.warning.empty() ? Document() : Document(report.warning)},
       {"groups", Document::array()}});
  for (const auto& group : report.groups)
    document["groups"].push_back({{"partition", group.partition},
                                  {"files", group.files},
                                  {"bytes", group.bytes},
                                  {"reason", group.reason}});
  Print(document);
  return kDone;
}

}  // namespace tarn::cli
