// vacuum and erase.
#include "tarn/base/units.h"
#include "tarn/cli/maintenance_commands.h"
#include "tarn/cli/replies.h"

namespace tarn::cli {

int RunVacuum(const Environment& env, const TableName& table, const VacuumArguments& arguments) {
  Json body = {{"DryRun", arguments.dry_run}, {"Force", arguments.force}};
  if (arguments.retain_ms)
    body["RetainHours"] = static_cast<double>(*arguments.retain_ms) / kHourMs;
  Json reply = CallApi(env, "POST", DatasetPath(table) + "/vacuum", body);
  reply["Table"] = table.ToString();
  if (reply["Warning"].is_string())
    fmt::println(stderr, "warning: {}", reply["Warning"].get<std::string>());
  if (PrintedAsJson(env, reply)) return kDone;
  if (arguments.dry_run) {
    for (const std::string file : reply["Files"]) fmt::println("{}", file);
  }
  fmt::println("{} {} of {}, and {} {} ({}), {} of them orphans",
               arguments.dry_run ? "Would expire" : "Expired",
               Counted(reply["SnapshotsExpired"], "snapshot"), table.ToString(),
               arguments.dry_run ? "delete" : "deleted", Counted(reply["FilesDeleted"], "file"),
               FormatSize(reply["BytesDeleted"]), FormatCount(reply["OrphansDeleted"]));
  for (const std::string ref : reply["Refs"])
    fmt::println("The ref {} has outlived its retention, and goes too", ref);
  if (reply["OrphansMarked"] > 0)
    fmt::println("Only marked for now: {}", Counted(reply["OrphansMarked"], "orphan"));
  if (reply["FilesDeferred"] > 0)
    fmt::println("Left for a run after the catalog's deletion delay: {}",
                 Counted(reply["FilesDeferred"], "file"));
  if (!reply["KeptOutside"].empty())
    fmt::println("Kept outside the table's location: {}",
                 Counted(static_cast<int64_t>(reply["KeptOutside"].size()), "file"));
  return kDone;
}

int RunErase(const Environment& env, const TableName& table, const EraseArguments& arguments) {
  Json reply = CallApi(env, "POST", DatasetPath(table) + "/erase",
                       {{"Where", arguments.where},
                        {"DryRun", arguments.dry_run},
                        {"DropRefs", arguments.drop_refs}});
  reply["Table"] = table.ToString();
  const int status = reply["Remaining"].empty() || arguments.dry_run ? kDone : kFoundFault;
  if (PrintedAsJson(env, reply)) return status;
  const std::string rewritten = Counted(reply["FilesRewritten"], "file");
  const std::string expired = Counted(reply["SnapshotsExpired"], "snapshot");
  if (arguments.dry_run) {
    fmt::println("By the metadata of {}, would rewrite up to {} and expire up to {}",
                 table.ToString(), rewritten, expired);
  } else {
    fmt::println("Erased {} from {}: rewrote {}, expired {} and deleted {}",
                 Counted(reply["Rows"], "row"), table.ToString(), rewritten, expired,
                 Counted(reply["FilesDeleted"], "file"));
  }
  for (const std::string ref : reply["RefsDropped"])
    fmt::println("{} the ref {}", arguments.dry_run ? "Would drop" : "Dropped", ref);
  for (const Json& copy : reply["Remaining"])
    fmt::println("may remain: {} {}\n  {}", copy["Kind"].get<std::string>(),
                 copy["Name"].get<std::string>(), copy["Remedy"].get<std::string>());
  if (status == kDone && !arguments.dry_run)
    fmt::println("Verified: no file of the table holds a matching row");
  return status;
}

}  // namespace tarn::cli
