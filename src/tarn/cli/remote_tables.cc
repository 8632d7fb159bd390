#include "tarn/cli/remote_tables.h"

#include <fmt/format.h>

#include "tarn/base/text.h"

namespace tarn::cli {
namespace {

std::string PathOf(const TableName& table, const char* action) {
  return fmt::format("/datasets/{}/{}", PercentEncode(table.ToString()), action);
}

}  // namespace

OptimizeReport Optimize(RemoteApi& api, const TableName& table, const OptimizeRequest& request,
                        const std::stop_token& stop) {
  const Json reply = api.Send("POST", PathOf(table, "optimize"),
                              {{"Where", request.where}, {"DryRun", request.dry_run}}, stop);
  OptimizeReport report{.files_in = reply.at("FilesIn"),
                        .files_out = reply.at("FilesOut"),
                        .bytes_in = reply.at("BytesIn"),
                        .bytes_out = reply.at("BytesOut"),
                        .moved = {reply.at("RowGroupSpliceBytes"), reply.at("PageSpliceBytes"),
                                  reply.at("RewriteBytes")}};
  for (const Json& group : reply.at("Groups"))
    report.groups.push_back(
        {group.at("Partition"), group.at("Files"), group.at("Bytes"), group.at("Reason")});
  return report;
}

CheckReport Check(RemoteApi& api, const TableName& table, bool deep, const std::stop_token& stop) {
  const Json reply = api.Send("POST", PathOf(table, "check"), {{"Deep", deep}}, stop);
  return {reply.at("Snapshots"), reply.at("Files"), reply.at("Faults")};
}

Pointer Register(RemoteApi& api, const TableName& table, const std::string& location,
                 RegisterOptions options) {
  const Json reply =
      api.Call("POST", PathOf(table, "register"),
               {{"Location", location}, {"TakeOver", options.take_over}, {"Moved", options.moved}});
  return {{reply.at("Namespace"), reply.at("Table")},
          reply.at("MetadataLocation"),
          false,
          {reply.at("ReadOnly")}};
}

void Undrop(RemoteApi& api, const TableName& table) { api.Call("POST", PathOf(table, "undrop")); }

}  // namespace tarn::cli
