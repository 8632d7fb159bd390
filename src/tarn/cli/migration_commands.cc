#include "tarn/cli/migration_commands.h"

#include "tarn/base/text.h"
#include "tarn/base/units.h"
#include "tarn/cli/output.h"
#include "tarn/cli/replies.h"
#include "tarn/migration/replicate.h"

namespace tarn::cli {
namespace {

std::string Joined(const Json& texts) { return Join(texts.get<std::vector<std::string>>(), ", "); }

void PrintWarnings(const Json& reply) {
  for (const std::string warning : reply["Warnings"]) fmt::println(stderr, "warning: {}", warning);
}

// Returns the reply, or nothing if it was printed.
std::optional<Json> CreateTable(const Environment& env, const MigrationArguments& arguments,
                                const char* verb) {
  const std::string path = DatasetPath(arguments.table) + verb;
  Json trial = arguments.body;
  trial["DryRun"] = true;
  Json reply = trial == arguments.body ? CallApi(env, "POST", path, trial, IfMissing::kTakeAsEmpty)
                                       : CreateByApi(env, path, arguments.body, path, trial);
  if (PrintedAsJson(env, reply)) return std::nullopt;
  std::vector<std::vector<sql::Cell>> rows;
  for (const Json& column : reply["Columns"])
    rows.push_back({column["Name"].get<std::string>(), column["Type"].get<std::string>()});
  PrintTable({{"column"}, {"type"}}, rows);
  if (!reply["PartitionedBy"].empty())
    fmt::println("Partitioned by {}", Joined(reply["PartitionedBy"]));
  return reply;
}

void PrintSample(const Json& sample, const Json& keys) {
  const auto text = [](const Json& value) {
    return value.is_null() ? "NULL" : std::string(FirstCodePoints(value.get<std::string>(), 80));
  };
  const std::string kind = sample["Kind"];
  std::vector<std::string> parts;
  for (const Json& value : sample["Values"]) {
    const std::string column = value["Column"];
    if (kind == "changed" && value["Left"] != value["Right"]) {
      parts.push_back(
          fmt::format("{}: {} -> {}", column, text(value["Left"]), text(value["Right"])));
    } else if (kind != "changed" || std::ranges::contains(keys, value["Column"])) {
      parts.push_back(column + "=" +
                      text(value[kind == "missing" || kind == "changed" ? "Left" : "Right"]));
    }
  }
  const bool has_copies = sample["LeftRows"] > 1 || sample["RightRows"] > 1;
  fmt::println("{}: {}{}", kind, Join(parts, ", "),
               has_copies ? fmt::format(" ({} left, {} right)", sample["LeftRows"].dump(),
                                        sample["RightRows"].dump())
                          : "");
}

void PrintComparison(const Json& report) {
  constexpr size_t kMostPartitions = 20;
  std::vector<std::vector<sql::Cell>> rows;
  for (const Json& partition : report["DifferingPartitions"]) {
    if (rows.size() < kMostPartitions)
      rows.push_back({partition["Name"].get_ref<const std::string&>().empty()
                          ? "(all)"
                          : partition["Name"].get<std::string>(),
                      FormatCount(partition["LeftRows"]), FormatCount(partition["RightRows"]),
                      Joined(partition["Columns"])});
  }
  if (!rows.empty())
    PrintTable({{"partition"}, {"left rows", true}, {"right rows", true}, {"checksums differ in"}},
               rows);
  for (const Json& sample : report["Samples"]) PrintSample(sample, report["Key"]);
  if (!report["AbsentColumns"].empty())
    fmt::println("The right lacks the columns {}; --map names them if they are called otherwise",
                 Joined(report["AbsentColumns"]));
  if (report["Equal"] == true)
    return fmt::println("Equal: {} in {}, by the checksums of {}",
                        Counted(report["LeftRows"], "row"),
                        Counted(report["Partitions"], "partition"),
                        Counted(std::ssize(report["Columns"]), "column"));
  fmt::println(
      "Different in {} of {}: {} on the left and {} on the right; {} missing, {} extra, {} "
      "duplicate, {}",
      report["DifferingPartitions"].size(), Counted(report["Partitions"], "partition"),
      Counted(report["LeftRows"], "row"), FormatCount(report["RightRows"]),
      FormatCount(report["Missing"]), FormatCount(report["Extra"]),
      FormatCount(report["Duplicate"]),
      report["Key"].empty() ? "and --key would tell changed rows apart"
                            : FormatCount(report["Changed"]) + " changed");
}

}  // namespace

int RunAdopt(const Environment& env, const MigrationArguments& arguments) {
  if (const auto reply = CreateTable(env, arguments, "/adopt"))
    fmt::println("{} {} ({}, {}) in {} as {}. They stay where they are, and Tarn deletes none",
                 arguments.body.contains("DryRun") ? "Would adopt" : "Adopted",
                 Counted((*reply)["Files"], "file"), Counted((*reply)["Rows"], "row"),
                 FormatSize((*reply)["Bytes"]), Counted((*reply)["Partitions"], "partition"),
                 arguments.table.ToString());
  return kDone;
}

int RunRewrite(const Environment& env, const MigrationArguments& arguments) {
  if (const auto reply = CreateTable(env, arguments, "/rewrite");
      reply && !arguments.body.contains("DryRun"))
    fmt::println("Wrote {} in {} to the {} table {}", Counted((*reply)["Rows"], "row"),
                 Counted((*reply)["Files"], "file"), (*reply)["Format"].get<std::string>(),
                 arguments.table.ToString());
  return kDone;
}

int RunBackfill(const Environment& env, const MigrationArguments& arguments) {
  const Json reply =
      CallApi(env, "POST", DatasetPath(arguments.table) + "/backfill", arguments.body);
  if (PrintedAsJson(env, reply)) return kDone;
  PrintWarnings(reply);
  fmt::println("Loaded {} in {}. {} has {} of history before {}{}", Counted(reply["Rows"], "row"),
               Counted(reply["Pieces"], "piece"), arguments.table.ToString(),
               Counted(reply["TotalRows"], "row"), reply["Until"].get<std::string>(),
               reply["Complete"] == true ? ", which is all" : "; the same command loads the rest");
  return kDone;
}

int RunCompare(const Environment& env, const MigrationArguments& arguments) {
  const Json reply = CallApi(env, "POST", "/compare", arguments.body, IfMissing::kTakeAsEmpty);
  if (!PrintedAsJson(env, reply)) PrintComparison(reply);
  return reply["Equal"] == true ? kDone : kFoundFault;
}

int RunCutover(const Environment& env, const MigrationArguments& arguments) {
  const Json reply =
      CallApi(env, "POST", "/views/" + PercentEncode(arguments.table.ToQuoted()) + "/cutover",
              arguments.body);
  const int status = reply["Done"] == true ? kDone : kFoundFault;
  if (PrintedAsJson(env, reply)) return status;
  if (!reply["Comparison"].is_null()) PrintComparison(reply["Comparison"]);
  PrintWarnings(reply);
  if (status != kDone) {
    fmt::println("{} is unchanged", arguments.table.ToString());
  } else if (reply["To"].is_null()) {
    fmt::println("{} is back at its version {}", arguments.table.ToString(),
                 reply["Version"].dump());
  } else {
    fmt::println("{} reads {}", arguments.table.ToString(), reply["To"].get<std::string>());
  }
  return status;
}

int RunReplicate(const Environment& env, const MigrationArguments& arguments) {
  const Json& body = arguments.body;
  Warehouse target = env.warehouse.Other(body["To"], body.value("ToCatalog", ""));
  if (body.contains("Forget")) {
    const Json forgotten = migration::ForgetReplicas(env.warehouse, arguments.table, target);
    if (!PrintedAsJson(env, {{"Forgotten", forgotten}}))
      fmt::println("Forgot {}", Joined(forgotten));
    return kDone;
  }
  const auto [name, location, snapshots, totals] = migration::Replicate(
      env.warehouse, arguments.table, target,
      body.contains("As") ? ParseTableName(body["As"]) : arguments.table, env.interrupts.Renew());
  if (!PrintedAsJson(env, {{"Table", name.ToString()},
                           {"Location", location},
                           {"Snapshots", snapshots},
                           {"FilesCopied", totals.files_copied},
                           {"BytesCopied", totals.bytes_copied},
                           {"FilesDeleted", totals.files_deleted}}))
    fmt::println("{} in {} has all {}: copied {} ({}), deleted {}", name.ToString(),
                 target.folder(), Counted(snapshots, "snapshot"),
                 Counted(totals.files_copied, "file"), FormatSize(totals.bytes_copied),
                 FormatCount(totals.files_deleted));
  return kDone;
}

}  // namespace tarn::cli
