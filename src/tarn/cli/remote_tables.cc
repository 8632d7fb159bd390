#include "tarn/cli/remote_tables.h"

#include <fmt/format.h>

#include "tarn/base/text.h"
#include "tarn/cli/replies.h"

namespace tarn::cli {
OptimizeReport Optimize(RemoteApi& api, const TableName& table, const OptimizeRequest& request,
                        const std::stop_token& stop) {
  const Json reply = api.Send("POST", DatasetPath(table) + "/optimize",
                              {{"Where", request.where},
                               {"DryRun", request.dry_run},
                               {"Strategy", NameOf(request.strategy)},
                               {"By", request.columns},
                               {"IncludeCold", request.include_cold},
                               {"Full", request.full},
                               {"Executor", NameOf(request.executor)}},
                              stop);
  OptimizeReport report{
      .files_in = reply.at("FilesIn"),
      .files_out = reply.at("FilesOut"),
      .bytes_in = reply.at("BytesIn"),
      .bytes_out = reply.at("BytesOut"),
      .moved = {reply.at("RowGroupSpliceBytes"), reply.at("PageSpliceBytes"),
                reply.at("RewriteBytes")},
      .strategy = ParseStrategy(reply.at("Strategy").get<std::string>()),
      .commits = reply.at("Commits"),
      .conflicts = reply.at("Conflicts"),
      .tidying =
          reply.at("MetadataRewrite").is_null() ? "" : reply["MetadataRewrite"].get<std::string>(),
      .cold_skipped = {reply.at("ColdFilesSkipped"), reply.at("ColdBytesSkipped")},
      .cold_taken = {.files = reply.at("ColdFilesIncluded"),
                     .bytes = reply.at("ColdBytesIncluded"),
                     .savings = reply.at("AddedMonthlyCost"),
                     .retrieval = reply.at("RetrievalCost"),
                     .early_deletion = reply.at("EarlyDeletionCost")},
      .cluster_tasks = reply.at("SparkTasks"),
      .warning = reply.at("Warning").is_null() ? "" : reply["Warning"].get<std::string>()};
  for (const Json& group : reply.at("Groups"))
    report.groups.push_back(
        {group.at("Partition"), group.at("Files"), group.at("Bytes"), group.at("Reason")});
  return report;
}

CheckReport Check(RemoteApi& api, const TableName& table, bool deep, const std::stop_token& stop) {
  const Json reply = api.Send("POST", DatasetPath(table) + "/check", {{"Deep", deep}}, stop);
  return {reply.at("Snapshots"), reply.at("Files"), reply.at("Faults")};
}

Pointer Register(RemoteApi& api, const TableName& table, const std::string& location,
                 RegisterOptions options) {
  const Json reply = api.Call("POST", DatasetPath(table) + "/register",
                              {{"Location", location},
                               {"TakeOver", options.take_over},
                               {"Moved", options.moved},
                               {"Replace", options.overwrites}});
  return {TableName{reply.at("Namespace"), reply.at("Table")}, reply.at("MetadataLocation"), false,
          Registration{reply.at("ReadOnly")}};
}

void Undrop(RemoteApi& api, const TableName& table) {
  api.Call("POST", DatasetPath(table) + "/undrop");
}

}  // namespace tarn::cli
