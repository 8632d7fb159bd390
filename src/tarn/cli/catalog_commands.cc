// `tarn catalog`: attaching other catalogs, and moving and backing up Tarn's own.
#include <filesystem>

#include "tarn/base/scope_exit.h"
#include "tarn/catalog/transfer.h"
#include "tarn/cli/body_options.h"
#include "tarn/cli/output.h"
#include "tarn/cli/replies.h"
#include "tarn/storage/location.h"

namespace tarn::cli {
namespace {

struct CatalogArguments {
  std::string name;  // Or the file or the URI to copy to.
  bool replaces = false;
  Json body = Json::object();
};

int RunAttach(const Environment& env, const CatalogArguments& arguments) {
  Json body = arguments.body;
  body["Name"] = arguments.name;
  const Json reply =
      CallApi(env, arguments.replaces ? "PUT" : "POST",
              arguments.replaces ? "/catalogs/" + PercentEncode(arguments.name) : "/catalogs", body,
              IfMissing::kCreate);
  if (!PrintedAsJson(env, reply))
    fmt::println(
        "Attached the catalog {}, with {}{}", arguments.name, Counted(reply["Tables"], "table"),
        reply["Writable"] ? "" : "\nIt is read-only until you attach it with --writable --replace");
  return kDone;
}

int RunDetach(const Environment& env, const CatalogArguments& arguments) {
  CallApi(env, "DELETE", "/catalogs/" + PercentEncode(arguments.name));
  if (!PrintedAsJson(env, {{"Name", arguments.name}}))
    fmt::println("Detached the catalog {}; its tables stay as they are", arguments.name);
  return kDone;
}

int RunListCatalogs(const Environment& env, const CatalogArguments&) {
  const Json catalogs = CallApi(env, "GET", "/catalogs").at("Catalogs");
  if (PrintedAsJson(env, catalogs)) return kDone;
  const auto text = [](const Json& value, const char* fallback) {
    return value.is_null() ? fallback : value.get<std::string>();
  };
  std::vector<std::vector<sql::Cell>> rows;
  for (const Json& each : catalogs)
    rows.push_back({text(each["Name"], ""), text(each["Type"], ""), text(each["Uri"], ""),
                    each["Writable"] ? "writable" : "read-only", FormatCount(each["Tables"]),
                    text(each["Error"], each["Reachable"] ? "reachable" : "unreachable")});
  PrintTable({{"name"}, {"type"}, {"uri"}, {"access"}, {"tables", true}, {"state"}}, rows);
  return kDone;
}

Database& OwnDatabase(const Environment& env) {
  if (env.server != nullptr)
    throw Unsupported("this command works on the catalog itself, not through a server")
        .Hint("give --warehouse or --catalog, and neither --server nor TARN_SERVER");
  return env.warehouse.catalog().database();
}

int RunMove(const Environment& env, const CatalogArguments& arguments) {
  Database& from = OwnDatabase(env);
  const auto to = Database::Open(DatabaseAddress(arguments.name));
  const int64_t rows = MoveCatalog(from, *to);
  RequireOneWarehouse(*to, env.warehouse.folder());
  if (!PrintedAsJson(env, {{"From", from.name()}, {"To", to->name()}, {"Rows", rows}}))
    fmt::println(
        "Moved the catalog to {} ({}). From now on, give it with --catalog or TARN_CATALOG",
        to->name(), Counted(rows, "row"));
  return kDone;
}

int RunBackup(const Environment& env, const CatalogArguments& arguments) {
  Database& from = OwnDatabase(env);
  const std::string file = Absolute(arguments.name);
  if (IsRemote(file)) throw Invalid("a backup is a local file, and {} is not", file);
  if (std::filesystem::exists(file))
    throw Error(ErrorKind::kAlreadyExists, "{} already exists", file)
        .Hint("give the backup a new name");
  // A file of that name is always whole, and it holds the hashes of secrets.
  const std::string partial = file + "." + NewUuid();
  const ScopeExit clean([&] {
    std::error_code ignored;
    std::filesystem::remove(partial, ignored);
  });
  const auto copy = Database::Open(partial);
  std::filesystem::permissions(
      partial, std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
  const int64_t rows = CopyCatalog(from, *copy);
  std::filesystem::rename(partial, file);
  if (!PrintedAsJson(env, {{"File", file}, {"Rows", rows}}))
    fmt::println("Backed up the catalog to {} ({})", file, Counted(rows, "row"));
  return kDone;
}

void AddAttachOptions(CLI::App& command, CatalogArguments& arguments) {
  Json& body = arguments.body;
  BodyOptions options(command, body);
  options.Text("--type", "rest or glue")->required();
  options.Text("--uri",
               "Of a REST catalog, as engines have it; of Glue, another endpoint than AWS's");
  command.add_option_function<std::string>(
      "--remote-warehouse", [&body](const std::string& text) { body["Warehouse"] = text; },
      "The warehouse to ask a REST catalog for, or where new tables of Glue go");
  options.Flag("--writable", "Let Tarn write to its tables and maintain them");
  const auto secret = [&](const std::string& option, const char* field, const std::string& what) {
    AddParsed(command, option, "env:VARIABLE or file:PATH, where " + what + " is",
              [&body, field](const std::string& text) {
                const bool is_file = text.starts_with("file:");
                if (!is_file && !text.starts_with("env:"))
                  throw Invalid("write env:VARIABLE or file:PATH; Tarn stores no secret");
                body[field] = is_file ? Json{{"file", Absolute(text.substr(5))}}
                                      : Json{{"env", text.substr(4)}};
              });
  };
  secret("--credential", "Credential", "CLIENT_ID:SECRET for OAuth2");
  secret("--token", "Token", "a bearer token");
  options.Text("--oauth-uri", "Where to get tokens [the catalog's own /v1/oauth/tokens]");
  options.Text("--scope", "The OAuth2 scope [catalog]");
  options.Text("--signing-name", "Sign requests for this AWS service, such as s3tables or glue");
  options.Text("--region", "The AWS region [Tarn's own]");
  options.Text("--catalog-id", "The AWS account of a Glue catalog [Tarn's own]");
  command.add_option_function<std::string>(
      "--remote-ca-file", [&body](const std::string& text) { body["CaFile"] = Absolute(text); },
      "The authority that signed its certificate");
  options.Text("--locations", "The folders in which its tables may lie, with commas [any on S3]");
  options.Text("--deletion-delay", "How long files outlast their expired snapshots [1d]");
  options.Text("--refresh-interval", "How often a server lists its tables [1m]");
  command.add_flag("--replace", arguments.replaces, "Replace all settings of one that is attached");
}

}  // namespace

void AddCatalogCommands(CLI::App& app, Action& chosen) {
  const auto arguments = std::make_shared<CatalogArguments>();
  CLI::App& noun =
      *app.add_subcommand("catalog", "Attach other catalogs; move or back up Tarn's own")
           ->require_subcommand(1);
  const auto verb = [&](const char* name, const char* help,
                        int (*run)(const Environment&, const CatalogArguments&)) {
    return AddCommand(noun, name, help, chosen, arguments, run);
  };
  CLI::App* attach =
      verb("attach", "Make the tables of a REST catalog or Glue NAME.namespace.table", RunAttach);
  attach->add_option("NAME", arguments->name)->required();
  AddAttachOptions(*attach, *arguments);
  verb("detach", "Forget one and its grants, and leave its tables", RunDetach)
      ->add_option("NAME", arguments->name)
      ->required();
  verb("list", "List them, and whether they can be reached", RunListCatalogs);
  verb("move", "Move Tarn's catalog into an empty database, and retire the old one", RunMove)
      ->add_option("URI", arguments->name, "postgres://… or sqlite:PATH")
      ->envname("TARN_TARGET_CATALOG")
      ->required();
  verb("backup", "Copy Tarn's catalog to a SQLite file, while it is in use", RunBackup)
      ->add_option("FILE", arguments->name)
      ->required();
}

}  // namespace tarn::cli
