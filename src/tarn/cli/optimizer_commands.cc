// optimizer and maintenance.
#include "tarn/base/text.h"
#include "tarn/base/units.h"
#include "tarn/cli/maintenance_commands.h"
#include "tarn/cli/output.h"
#include "tarn/cli/replies.h"
#include "tarn/maintenance/clustering.h"
#include "tarn/maintenance/optimizers.h"

namespace tarn::cli {
namespace {

std::string Plain(const Json& value) {
  if (value.is_array()) return Join(value.get<std::vector<std::string>>(), ", ");
  return value.is_null() ? "" : value.is_string() ? value.get<std::string>() : value.dump();
}

std::string OptimizersPath(const OptimizerArguments& arguments) {
  const std::string base = arguments.table        ? DatasetPath(*arguments.table)
                           : arguments.is_for_all ? ""
                                                  : "/namespaces/" + PercentEncode(arguments.space);
  return fmt::format("{}/optimizers{}?{}", base, arguments.verb.starts_with("run") ? "/runs" : "",
                     arguments.type.empty() ? "" : "type=" + PercentEncode(arguments.type));
}

// Takes a field as the API spells it, or as --json does.
Json ChangeBody(const OptimizerArguments& arguments) {
  Json body = {{"Configuration", Json::object()}};
  if (arguments.enabled) body["Enabled"] = *arguments.enabled;
  for (const std::string& text : arguments.fields) {
    std::string name = text.substr(0, text.find('='));
    const std::string value = text.substr(name.size() + 1);
    for (const OptimizerField& field : FieldsOf(ParseOptimizerType(arguments.type))) {
      if (EqualsIgnoreCase(PascalCase(name), field.name)) name = field.name;
    }
    const Json parsed = Json::parse(value, nullptr, /*allow_exceptions=*/false);
    (name == "Enabled" ? body : body["Configuration"])[name] = value.empty()            ? Json()
                                                               : !parsed.is_discarded() ? parsed
                                                               : name == "Columns"
                                                                   ? Json(SplitColumns(value))
                                                                   : Json(value);
  }
  return body;
}

void PrintOptimizer(const Json& optimizer) {
  fmt::println("{} is {}{} (source: {})", Plain(optimizer["Type"]),
               optimizer["Enabled"] == true ? "on" : "off",
               optimizer["Paused"] == true ? ", and maintenance is paused" : "",
               Plain(optimizer["Source"]));
  for (const OptimizerField& field : FieldsOf(ParseOptimizerType(Plain(optimizer["Type"]))))
    fmt::println("  {:<24} {:<12} {}", field.name, Plain(optimizer["Configuration"][field.name]),
                 Plain(optimizer["Sources"][field.name]));
  for (const Json& warning : optimizer["Warnings"])
    fmt::println(stderr, "warning: {}", Plain(warning));
}

void PrintRuns(const Json& runs) {
  std::vector<std::vector<sql::Cell>> rows;
  for (const Json& run : runs) {
    const auto files = [&](const char* count, const char* bytes) {
      return fmt::format("{} ({})", FormatCount(run[count]), FormatSize(run[bytes]));
    };
    rows.push_back({Plain(run["Id"]), Plain(run["StartTime"]), Plain(run["Type"]),
                    Plain(run["Status"]), files("FilesIn", "BytesIn"),
                    files("FilesOut", "BytesOut"),
                    Plain(run[run["Error"].is_null() ? "Reason" : "Error"])});
  }
  PrintTable({{"id", true},
              {"started"},
              {"type"},
              {"status"},
              {"files in", true},
              {"files out", true},
              {"reason or error"}},
             rows);
}

}  // namespace

int RunOptimizer(const Environment& env, const OptimizerArguments& arguments) {
  const std::string path = OptimizersPath(arguments);
  if (arguments.verb == "run") {
    const Json run = CallApi(env, "POST", path);
    if (!PrintedAsJson(env, run)) PrintRuns(Json::array({run}));
    if (run["Status"] == "succeeded") return kDone;
    throw Error(run["Status"] == "cancelled" ? ErrorKind::kCancelled : ErrorKind::kUnavailable,
                "{}", Plain(run["Error"]));
  }
  if (arguments.verb == "runs") {
    const Json reply = CallApi(
        env, "GET",
        fmt::format("{}&status={}&limit={}&before={}", path, PercentEncode(arguments.status),
                    arguments.page.limit, arguments.page.before));
    if (!PrintedAsJson(env, reply["Runs"])) PrintRuns(reply["Runs"]);
    return kDone;
  }
  if (arguments.verb == "delete")
    CallApi(env, "DELETE", path + (arguments.inherits ? "&inherit=true" : ""));
  Json reply = arguments.verb == "set" ? CallApi(env, "PUT", path, ChangeBody(arguments))
                                       : CallApi(env, "GET", path);
  if (reply.contains("Optimizers")) reply = Json(reply["Optimizers"]);
  if (!PrintedAsJson(env, reply))
    std::ranges::for_each(reply.is_array() ? reply : Json::array({reply}), PrintOptimizer);
  return kDone;
}

int RunPause(const Environment& env, const std::optional<TableName>& table, bool pauses) {
  const Json reply = CallApi(env, "POST",
                             fmt::format("{}/maintenance/{}", table ? DatasetPath(*table) : "",
                                         pauses ? "pause" : "resume"));
  if (PrintedAsJson(env, reply)) return kDone;
  if (reply["Paused"] == true) {
    fmt::println("Maintenance is {}paused on {}", pauses ? "" : "still ", Plain(reply["PausedOn"]));
  } else {
    fmt::println("Maintenance goes on for {}",
                 table ? table->ToString() : "every table that is not paused by itself");
  }
  return kDone;
}

}  // namespace tarn::cli
