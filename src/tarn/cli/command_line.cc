// Parses the command line, and maps errors to exit statuses.
#include <filesystem>
#include <functional>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <malloc.h>

#include "tarn/base/text.h"
#include "tarn/base/units.h"
#include "tarn/catalog/postgres_connection.h"
#include "tarn/cli/commands.h"
#include "tarn/cli/options.h"
#include "tarn/cli/output.h"
#include "tarn/server/log.h"
#include "tarn/sql/grammar.h"

namespace tarn::cli {
namespace {

// Arrow's own allocator, and each of glibc's arenas, holds on to tens of MiB that were freed. That
// is a little faster, but a server or a small limit cannot spare it. No thread may be running yet.
void AllocateFrugally(const Resources& process) {
  setenv("ARROW_DEFAULT_MEMORY_POOL", "system", /*overwrite=*/0);
  mallopt(M_ARENA_MAX, std::max(process.threads / 2, 1));
}

// glibc grows a thread's heap by a page at a time, with a system call for each. Pages that were
// never touched cost nothing.
void AllocateQuickly() {
  mallopt(M_TOP_PAD, 64 * kMiB);
  mallopt(M_MMAP_THRESHOLD, 32 * kMiB);  // After the call above, it no longer rises by itself.
}

// Other users of the machine can read a process's arguments.
void RefusePasswords(std::span<char*> arguments) {
  for (std::string_view argument : arguments) {
    if (argument.starts_with("--")) argument.remove_prefix(argument.find('=') + 1);
    if (IsPostgresUri(argument) && HoldsPassword(std::string(argument)))
      throw Invalid("a password does not belong in an argument")
          .Hint("put it in PGPASSWORD or ~/.pgpass, or the whole URI in TARN_CATALOG");
  }
}

class CommandLine {
 public:
  CommandLine() {
    app_.fallthrough()->require_subcommand(1);
    app_.set_version_flag("--version", "tarn " TARN_VERSION);
    app_.failure_message([](const CLI::App*, const CLI::Error& error) {
      return fmt::format("error: {}\nhint: --help lists the commands and their options\n",
                         error.what());
    });
    AddGlobalOptions();
    AddSql();
    AddLoad();
    AddMaintenanceCommands(app_, action_);
    AddPipelineCommands(app_, action_);
    AddDeclarationCommands(app_, action_);
    AddMigrationCommands(app_, action_);
    AddSmallCommands();
    AddServerCommands(app_, action_);
    AddCatalogCommands(app_, action_);
    AddClusterCommands(app_, settings_, action_);
    AddCompletionCommand(app_, action_);
    app_.get_subcommand("serve")->footer(
        "`tarn --help` lists the options for the warehouse, the catalog, memory, tiers and Spark.");
  }

  int Run(int argc, char** argv) {
    if (argc > 1 && std::string_view(argv[1]) == "__complete") {
      for (const std::string& offer :
           Completions(app_, std::vector<std::string>(argv + 2, argv + argc)))
        fmt::println("{}", offer);
      return kDone;
    }
    try {
      app_.parse(argc, argv);
    } catch (const CLI::RequiredError& error) {
      const auto unknown = app_.remaining();
      app_.exit(unknown.empty()
                    ? CLI::Error(error)
                    : CLI::Error("", "there is no command or option " + unknown[0], kWrongUsage));
      return kWrongUsage;
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? kDone : kWrongUsage;
    }
    RefusePasswords({argv, argv + argc});
    std::optional<RemoteApi> server;
    if (!server_.url.empty() && !app_.got_subcommand("serve")) server.emplace(server_);
    if (server && (app_.got_subcommand("load") || app_.got_subcommand("replicate") ||
                   app_.got_subcommand("demo"))) {
      throw Unsupported("this command works on the warehouse itself, not through a server")
          .Hint("give --warehouse, and neither --server nor TARN_SERVER");
    }
    // The demo leaves nothing behind, unless it is told where.
    const bool is_scratch = app_.got_subcommand("demo") && app_.count("--warehouse") == 0;
    demo_.is_scratch = is_scratch;
    if (is_scratch)
      settings_ = {.warehouse = std::filesystem::temp_directory_path() / ("tarn-demo-" + NewUuid()),
                   .resources = settings_.resources};
    const auto remove = [](const std::string* folder) {
      std::error_code ignored;
      std::filesystem::remove_all(*folder, ignored);
    };
    const std::unique_ptr<const std::string, decltype(remove)> scratch(
        is_scratch ? &settings_.warehouse : nullptr);
    if (settings_.resources.memory < kGiB || app_.got_subcommand("serve"))
      AllocateFrugally(settings_.resources);
    else
      AllocateQuickly();
    Interrupts interrupts;
    Warehouse warehouse(settings_, [&](const std::string& note) {
      if (app_.got_subcommand("serve"))
        return server::Log(server::Level::kInfo, "note", {{"message", note}});
      if (!is_scratch) fmt::println(stderr, "note: {}", note);
    });
    return action_({warehouse, interrupts, json_, server ? &*server : nullptr});
  }

 private:
  CLI::App& Command(const char* name, const char* help, const Action& action) {
    return *app_.add_subcommand(name, help)->callback([this, action] { action_ = action; });
  }

  CLI::App& TableCommand(const char* name, const char* help, const Action& action) {
    CLI::App& command = Command(name, help, action);
    AddParsed(command, "TABLE", "namespace.table", [this](const std::string& text) {
      table_ = ParseTableName(text);
    })->required();
    return command;
  }

  void AddGlobalOptions() {
    app_.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    app_.add_option("--warehouse", settings_.warehouse,
                    "The folder or s3:// location that holds the tables")
        ->envname("TARN_WAREHOUSE")
        ->capture_default_str();
    app_.add_option("--catalog", settings_.catalog,
                    "sqlite:PATH or postgres://…, instead of catalog.db in the warehouse")
        ->envname("TARN_CATALOG");
    app_.add_option("--s3-endpoint", settings_.s3_endpoint,
                    "The address of an S3 store other than AWS")
        ->envname("TARN_S3_ENDPOINT");
    app_.add_option("--server", server_.url, "Act through the server at this URL")
        ->envname("TARN_SERVER");
    app_.add_option("--credential-file", server_.credential_file,
                    "A file with NAME:SECRET for it, instead of TARN_CREDENTIAL")
        ->envname("TARN_CREDENTIAL_FILE");
    app_.add_option("--ca-file", server_.ca_file, "The authority that signed its certificate")
        ->envname("TARN_CA_FILE");
    AddParsed(app_, "--threads", "How many threads to use [all cores]",
              [this](const std::string& text) {
                settings_.resources.threads = ParseNumber<uint16_t>(text).value_or(0);
                if (settings_.resources.threads == 0)
                  throw Invalid("\"{}\" is not a positive number", text);
              })
        ->envname("TARN_THREADS")
        ->type_name("N");
    AddParsed(app_, "--memory", "How much memory to use, such as 4GB [80% of it]",
              [this](const std::string& text) { settings_.resources.memory = ParseMemory(text); })
        ->envname("TARN_MEMORY")
        ->type_name("SIZE");
    Repeatable(AddParsed(app_, "--tier-folder",
                         "TIER=FOLDER, where managed tiering moves local files; it is remembered",
                         [this](const std::string& text) {
                           for (const std::string& item : Split(text, ',')) {
                             const auto [tier, folder] = KeyAndValue(item);
                             if (folder.empty()) throw Invalid("\"{}\" names no folder", item);
                             settings_.tier_folders[ParseTier(tier)] = folder;
                           }
                         }))
        ->envname("TARN_TIER_FOLDER");
    Repeatable(
        AddParsed(
            app_, "--tier-price",
            "TIER=DOLLARS for a GB-month [frequent=0.023,infrequent=0.0125,archive-instant=0.004]",
            [this](const std::string& text) {
              for (const std::string& item : Split(text, ',')) {
                const auto [name, dollars] = KeyAndValue(item);
                settings_.prices.Set(name, dollars);
              }
            }))
        ->envname("TARN_TIER_PRICE");
    app_.add_flag("--json", json_, "Print one JSON document")->envname("TARN_JSON");
    app_.set_config("--config", "", "A TOML file of these options")->envname("TARN_CONFIG");
    app_.allow_config_extras(CLI::config_extras_mode::error);
  }

  void AddSql() {
    CLI::App& command = Command("sql", "Run statements, or open a shell",
                                [this](const Environment& env) { return RunSql(env, sql_); });
    auto* statements =
        command.add_option("STATEMENTS", sql_.statements, "Without them, standard input is read");
    command.add_option("-f,--file", sql_.file, "Run the statements in a file")
        ->excludes(statements);
    command.add_flag("--csv", sql_.csv, "Print results as CSV")
        ->excludes(app_.get_option("--json"));
  }

  void AddLoad() {
    CLI::App& command = TableCommand(
        "load", "Append CSV, TSV, JSON or Parquet files to a table, creating it if needed",
        [this](const Environment& env) {
          if (!format_.empty()) load_.properties[std::string(property::kTableType)] = format_;
          load_.table = table_;
          return RunLoad(env, load_);
        });
    ReadOptions& reading = load_.reading;
    command.add_option("FILE", load_.files, "Plain, or compressed with gzip, zstd, bzip2 or lz4")
        ->required()
        ->take_all();
    command.add_flag("--commit-each", load_.commit_each, "Commit each file by itself");
    Repeatable(AddParsed(
        command, "--partition-by", "Partition a new table, such as by 'day(ts)'",
        [this](const std::string& text) { load_.partitioning.push_back(sql::ParseTerm(text)); }));
    command.add_option("--format", format_, "The format of a new table")
        ->check(CLI::IsMember({"iceberg", "delta"}));
    Repeatable(
        AddParsed(command, "--property", "KEY=VALUE, for a new table",
                  [this](const std::string& text) { load_.properties.insert(KeyAndValue(text)); }));
    Repeatable(
        AddParsed(command, "--type", "COLUMN=TYPE, for a new table", [&](const std::string& text) {
          const auto [name, type] = KeyAndValue(text);
          reading.types.push_back({.name = name, .type = sql::ParseType(type)});
        }));
    AddParsed(command, "--input", "csv, tsv, json, jsonl or parquet [detected]",
              [&](const std::string& text) { reading.format = ParseInputFormat(text); });
    AddParsed(command, "--delimiter", "The character between fields [detected]",
              [&](const std::string& text) { reading.delimiter = ParseDelimiter(text); });
    command.add_option("--encoding", reading.encoding,
                       "Such as utf-8, utf-16le or windows-1252 [detected]");
    command.add_option("--skip", reading.skip, "The number of lines above the header [detected]")
        ->check(CLI::NonNegativeNumber);
    command.add_flag("--no-header{false}", reading.has_header,
                     "The first row is data, in the order of the table's columns");
    Repeatable(AddParsed(command, "--null", "Text that stands for a missing value",
                         [&](const std::string& text) { reading.nulls.push_back(text); }));
    AddParsed(command, "--decimal", "The decimal mark, . or , [detected]",
              [&](const std::string& text) { reading.decimal_mark = ParseDecimalMark(text); });
    AddParsed(command, "--date-order", "dmy or mdy, for dates like 01/02/2024",
              [&](const std::string& text) { reading.date_order = ParseDateOrder(text); });
    command.add_flag("--ignore-extra-columns", reading.ignore_extra_columns,
                     "Leave out columns that the table lacks");
  }

  void AddSmallCommands() {
    CLI::App& add = TableCommand(
        "register", "Add an existing Iceberg or Delta table",
        [this](const Environment& env) { return RunRegister(env, table_, location_, register_); });
    add.add_option("LOCATION", location_, "Its metadata file or folder")->required();
    add.add_flag("--take-over", register_.take_over,
                 "No other catalog owns it, so Tarn may write to it");
    add.add_flag("--replace", register_.overwrites,
                 "Point a table that exists at this metadata, as after a restore");
    add.add_flag("--moved", register_.moved,
                 "It is a copy, whose recorded paths lie under its new folder");
    TableCommand("check", "Verify that every retained snapshot is whole",
                 [this](const Environment& env) { return RunCheck(env, table_, deep_); })
        .add_flag("--deep", deep_, "Read the data against its checksums and statistics");
    TableCommand("undrop", "Bring back a table that was dropped without PURGE",
                 [this](const Environment& env) { return RunUndrop(env, table_); });
    CLI::App& demo = Command("demo", "Land events in small commits, compact them, and compare",
                             [this](const Environment& env) { return RunDemo(env, demo_); });
    demo.add_flag("--console,!--no-console", demo_.shows_console,
                  "Then add more tables, and serve the console on them [ask]");
    demo.add_option("--commits", demo_.commits, "How many commits")
        ->check(CLI::PositiveNumber)
        ->capture_default_str();
  }

  CLI::App app_{"Iceberg and Delta tables that look after themselves", "tarn"};
  Action action_;
  Settings settings_;
  ServerSettings server_;
  bool json_ = false;
  TableName table_;
  SqlArguments sql_;
  LoadRequest load_;
  std::string format_;

  std::string location_;
  RegisterOptions register_;
  bool deep_ = false;
  DemoArguments demo_;
};

}  // namespace

int Main(int argc, char** argv) {
  try {
    const int status = CommandLine().Run(argc, argv);
    if (std::fflush(stdout) != 0)
      throw Error(ErrorKind::kUnavailable, "cannot write to standard output");
    return status;
  } catch (const std::exception& failure) {
    PrintError(failure);
    const auto* error = dynamic_cast<const Error*>(&failure);
    return error != nullptr && error->kind() == ErrorKind::kCancelled ? kInterrupted : kFailed;
  }
}

}  // namespace tarn::cli
