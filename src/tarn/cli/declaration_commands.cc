// plan, apply and export.
#include "tarn/base/text.h"
#include "tarn/cli/body_options.h"
#include "tarn/cli/replies.h"
#include "tarn/gitops/schema.h"
#include "tarn/service/documents.h"

namespace tarn::cli {
namespace {

struct DeclarationArguments {
  std::vector<std::string> paths;
  Json body = Json::object();
  bool without_topics = false;
  bool only_schema = false;
};

Json WithDocuments(const DeclarationArguments& arguments) {
  Json body = arguments.body;
  for (const std::string& path : arguments.paths) {
    for (const Declaration& document : ReadAllDeclarations(path))
      body["Documents"].push_back({{"Kind", document.kind},
                                   {"Name", document.name},
                                   {"Spec", Json::parse(document.spec)},
                                   {"File", document.file},
                                   {"Line", document.line},
                                   {"Lines", document.lines}});
  }
  return body;
}

void PrintChanges(const Json& reply, bool is_applied) {
  const std::map<std::string, char> marks = {
      {"create", '+'}, {"update", '~'}, {"delete", '-'}, {"release", '='}};
  std::map<std::string, int64_t> counts;
  bool destroys = false;
  for (const Json& change : reply["Changes"]) {
    const std::string action = change["Action"];
    ++counts[action];
    fmt::println("{} {} {}{}", marks.at(action), change["Kind"].get<std::string>(),
                 change["Name"].get<std::string>(), change["Drift"] == true ? "  (drift)" : "");
    for (const Json& difference : change["Differences"]) {
      destroys |= difference["Destroys"] == true;
      fmt::println("    {}{}", difference["Text"].get<std::string>(),
                   difference["Destroys"] == true ? "  (destructive)" : "");
    }
  }
  if (counts.empty())
    return fmt::println("No changes: {} as declared", Counted(reply["Unchanged"], "resource"));
  std::vector<std::string> parts;
  for (const char* action : {"create", "update", "delete", "release"}) {
    if (counts.contains(action))
      parts.push_back(fmt::format("{} {}{}{}", FormatCount(counts[action]), is_applied ? "" : "to ",
                                  action, is_applied ? "d" : ""));
  }
  fmt::println("\n{}: {}; {} unchanged", is_applied ? "Applied" : "Plan", Join(parts, ", "),
               FormatCount(reply["Unchanged"]));
  if (destroys && !is_applied) fmt::println("Applying it takes --allow-destroy");
}

int RunPlan(const Environment& env, const DeclarationArguments& arguments) {
  const Json reply =
      CallApi(env, "POST", "/plan", WithDocuments(arguments), IfMissing::kTakeAsEmpty);
  if (!PrintedAsJson(env, reply)) PrintChanges(reply, /*is_applied=*/false);
  return reply["Changes"].empty() ? kDone : kFoundFault;
}

int RunApply(const Environment& env, const DeclarationArguments& arguments) {
  const Json body = WithDocuments(arguments);
  const Json reply = CreateByApi(env, "/apply", body, "/plan", body);
  if (!PrintedAsJson(env, reply)) PrintChanges(reply, /*is_applied=*/true);
  return kDone;
}

int RunExport(const Environment& env, const DeclarationArguments& arguments) {
  if (arguments.only_schema) {
    fmt::println("{}", gitops::DocumentSchema().dump(2));
    return kDone;
  }
  const Json reply =
      CallApi(env, "GET", arguments.without_topics ? "/export?topics=false" : "/export");
  std::vector<Declaration> documents;
  for (const Json& each : reply["Documents"])
    documents.push_back({each["Kind"], each["Name"], each["Spec"].dump()});
  env.json ? fmt::println("{}", ToJsonDocuments(documents)) : fmt::print("{}", ToYaml(documents));
  return kDone;
}

}  // namespace

void AddDeclarationCommands(CLI::App& app, Action& chosen) {
  const auto arguments = std::make_shared<DeclarationArguments>();
  const auto add = [&](const char* name, const char* help,
                       int (*run)(const Environment&, const DeclarationArguments&)) {
    return AddCommand(app, name, help, chosen, arguments, run);
  };
  CLI::App* plan =
      add("plan", "Show what would make the warehouse follow YAML declarations", RunPlan);
  CLI::App* apply = add("apply", "Make the warehouse follow them", RunApply);
  for (CLI::App* command : {plan, apply}) {
    Repeatable(command->add_option("-f,--file", arguments->paths,
                                   "A file, a folder of them, or - for standard input"))
        ->required();
    BodyOptions body(*command, arguments->body);
    CLI::Option* set =
        body.Text("--set", "A name under which to remember what these declarations create");
    body.Flag("--prune",
              "Remove what the set created and no longer declares, but no table or topic")
        ->needs(set);
  }
  BodyOptions(*apply, arguments->body)
      .Flag("--allow-destroy", "Also drop columns and shorten retention");
  CLI::App* write = add("export", "Write declarations for what exists", RunExport);
  write->add_flag("--without-topics", arguments->without_topics, "Ask nothing of Kafka");
  write->add_flag("--schema", arguments->only_schema,
                  "Write the JSON Schema of a declaration instead");
}

}  // namespace tarn::cli
