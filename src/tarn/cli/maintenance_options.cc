// The arguments of the commands that look after tables.
#include "tarn/base/text.h"
#include "tarn/cli/maintenance_commands.h"
#include "tarn/cli/options.h"
#include "tarn/maintenance/optimizers.h"

namespace tarn::cli {
namespace {

class MaintenanceOptions : public std::enable_shared_from_this<MaintenanceOptions> {
 public:
  explicit MaintenanceOptions(Action& chosen) : chosen_(chosen) {}

  void AddTo(CLI::App& app) {
    AddOptimize(app);
    AddDeletion(app);
    AddOptimizer(
        *app.add_subcommand("optimizer", "Set and run the jobs that `tarn serve` schedules")
             ->require_subcommand(1));
    CLI::App& pause =
        *app.add_subcommand("maintenance", "Stop all rewriting and deletion, or let it go on")
             ->require_subcommand(1);
    Command(
        pause, "pause", "Stop it, for one table or all",
        [this](auto& env) { return RunPause(env, table_, true); }, false);
    Command(
        pause, "resume", "Let it go on", [this](auto& env) { return RunPause(env, table_, false); },
        false);
    Command(
        app, "health", "Show what is wrong with one table or all, and the remedies",
        [this](auto& env) { return RunHealth(env, table_); }, false);
    AddTiers(*app.add_subcommand("tiers", "See what storage tiers hold and cost")
                  ->require_subcommand(1));
  }

 private:
  CLI::App& Bare(CLI::App& parent, const char* name, const char* help, const Action& action) {
    // The callback keeps the arguments alive.
    return *parent.add_subcommand(name, help)->callback([self = shared_from_this(), action] {
      self->chosen_ = action;
    });
  }

  CLI::App& Command(CLI::App& parent, const char* name, const char* help, const Action& action,
                    bool needs_table = true) {
    CLI::App& command = Bare(parent, name, help, action);
    AddParsed(command, "TABLE", "namespace.table", [this](const std::string& text) {
      table_ = ParseTableName(text);
    })->required(needs_table);
    return command;
  }

  void AddOptimize(CLI::App& app) {
    CLI::App& command = Command(app, "optimize", "Compact small files, fold in deletes, and sort",
                                [this](auto& env) { return RunOptimize(env, *table_, optimize_); });
    AddParsed(command, "--strategy", "auto, binpack, sort or z-order [auto]",
              [this](const std::string& text) { optimize_.strategy = ParseStrategy(text); });
    command.add_option("--by", optimize_.columns,
                       "The columns to sort by, such as 'a, b DESC' [the table's sort order]");
    command.add_option("--where", optimize_.where,
                       "Only files that might hold rows for which this SQL holds");
    AddParsed(command, "--executor", "auto, local or spark [auto: on Spark above --spark-above]",
              [this](const std::string& text) { optimize_.executor = ParseExecutor(text); });
    command.add_flag("--full", optimize_.full, "Rewrite every file, in order or not");
    command.add_flag("--include-cold", optimize_.include_cold,
                     "Take cold files too, and report the added cost");
    command.add_flag("--dry-run", optimize_.dry_run, "Show the plan, and change nothing");
  }

  void AddDeletion(CLI::App& app) {
    CLI::App& vacuum = Command(app, "vacuum", "Expire snapshots, and delete unreferenced files",
                               [this](auto& env) { return RunVacuum(env, *table_, vacuum_); });
    AddParsed(vacuum, "--retain",
              "Keep snapshots and orphans this long, such as 7d [the optimizers' settings]",
              [this](const std::string& text) {
                vacuum_.retain_ms = ParseDuration(text);
                if (!vacuum_.retain_ms)
                  throw Invalid("\"{}\" is not a duration such as 0s, 12h or 7d", text);
              })
        ->type_name("DURATION");
    vacuum.add_flag("--dry-run", vacuum_.dry_run, "List the files, and delete nothing");
    vacuum.add_flag("--force", vacuum_.force,
                    "Allow a window of under a day, which endangers running writers");

    CLI::App& erase = Command(app, "erase", "Remove rows physically, history included",
                              [this](auto& env) { return RunErase(env, *table_, erase_); });
    erase.add_option("--where", erase_.where, "SQL that holds for the rows")->required();
    erase.add_flag("--dry-run", erase_.dry_run, "Show what might hold them, and change nothing");
    erase.add_flag("--drop-refs", erase_.drop_refs, "Drop the branches and tags that hold them");
  }

  CLI::App& Verb(CLI::App& noun, const char* verb, const char* help, bool needs_type) {
    const bool is_for_tables = std::string_view(verb).starts_with("run");
    CLI::App& command = Bare(noun, verb, help, [this, verb](auto& env) {
      optimizer_.verb = verb;
      return RunOptimizer(env, optimizer_);
    });
    // A namespace leaves no TABLE to tell the fields from.
    AddParsed(command, "TABLE",
              verb == std::string_view("set")
                  ? "namespace.table, then each FIELD=VALUE; an empty value resets one"
                  : "namespace.table",
              [this, verb](const std::string& text) {
                if (text.contains('=') && verb == std::string_view("set"))
                  return optimizer_.fields.push_back(text);
                if (optimizer_.table) throw Invalid("\"{}\" is one argument too many", text);
                optimizer_.table = ParseTableName(text);
              })
        ->take_all()
        ->expected(0, CLI::detail::expected_max_vector_size)
        ->allow_extra_args();
    AddParsed(
        command, "--type", "compaction, retention or orphan-file-deletion",
        [this](const std::string& text) { optimizer_.type = NameOf(ParseOptimizerType(text)); })
        ->required(needs_type);
    if (!is_for_tables) {
      command.add_option("--namespace", optimizer_.space,
                         "Instead of a table: what the tables in it inherit");
      command.add_flag("--all", optimizer_.is_for_all,
                       "Instead of a table: what all tables inherit");
    }
    command.parse_complete_callback([this, is_for_tables] {
      if (int{optimizer_.table.has_value()} + int{!optimizer_.space.empty()} +
              int{optimizer_.is_for_all} !=
          1)
        throw CLI::ValidationError(is_for_tables ? "TABLE is required"
                                                 : "give one of TABLE, --namespace and --all");
    });
    return command;
  }

  void AddOptimizer(CLI::App& noun) {
    Verb(noun, "get", "Show the effective settings, and where each comes from", false);
    Verb(noun, "set", "Change some settings, and keep the others", true)
        .add_flag("--enable,!--disable", optimizer_.enabled, "Turn it on or off");
    Verb(noun, "delete", "Turn one off", true)
        .add_flag("--inherit", optimizer_.inherits,
                  "Forget its settings instead, so that it inherits again");
    Verb(noun, "run", "Run one now", true);
    CLI::App& runs = Verb(noun, "runs", "List a table's runs, newest first", false);
    runs.add_option("--status", optimizer_.status, "Only those with this status")
        ->check(CLI::IsMember({"running", "succeeded", "failed", "cancelled"}));
    runs.add_option("--limit", optimizer_.page.limit, "How many")
        ->check(CLI::Range(1, 10'000))
        ->capture_default_str();
    runs.add_option("--before", optimizer_.page.before, "Only those older than this id")
        ->check(CLI::PositiveNumber);
  }

  void AddTiers(CLI::App& noun) {
    Command(noun, "show", "Files, bytes and cost by tier",
            [this](auto& env) { return RunTiersShow(env, *table_); });
    Command(noun, "move", "Move a managed table's files to their tiers now", [this](auto& env) {
      return RunOptimizer(
          env, {.verb = "run", .table = table_, .type = NameOf(OptimizerType::kTiering)});
    });
    Bare(noun, "import", "Confirm tiers from an S3 Inventory report",
         [this](auto& env) { return RunTiersImport(env, report_); })
        .add_option("REPORT", report_, "Its manifest.json, or one of its CSV or Parquet files")
        ->required();
  }

  Action& chosen_;
  std::optional<TableName> table_;
  OptimizeRequest optimize_;
  VacuumArguments vacuum_;
  EraseArguments erase_;
  OptimizerArguments optimizer_;
  std::string report_;
};

}  // namespace

void AddMaintenanceCommands(CLI::App& app, Action& chosen) {
  std::make_shared<MaintenanceOptions>(chosen)->AddTo(app);
}

}  // namespace tarn::cli
