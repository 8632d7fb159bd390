// The arguments of `tarn migrate` and `tarn replicate`.
#include "tarn/base/units.h"
#include "tarn/cli/body_options.h"
#include "tarn/cli/migration_commands.h"

namespace tarn::cli {
namespace {

void AddSourceOptions(BodyOptions& body) {
  body.Text("--from", "A table, or the path of a Parquet file or folder");
  body.Text("--select", "A query that maps its rows, and calls them `source`");
}

void AddComparisonOptions(BodyOptions& body) {
  body.List("--key", "The columns that tell a changed row from a missing one", /*is_names=*/true);
  body.Text("--where", "Only the rows that match");
  body.List("--by", "An expression to compare by [the partitioning]");
  body.Pairs("--map", "Map", "OLD=NEW, for a column that has another name or lies in a struct");
  body.Number("--samples", "How many differing rows of each kind to show [5]");
}

}  // namespace

void AddMigrationCommands(CLI::App& app, Action& chosen) {
  const auto arguments = std::make_shared<MigrationArguments>();
  CLI::App& migrate =
      *app.add_subcommand("migrate", "Move data into tables, check it, and move its readers")
           ->require_subcommand(1);
  CLI::App* command = nullptr;
  const auto add = [&](CLI::App& parent, const char* name, const char* help, const char* subject,
                       int (*run)(const Environment&, const MigrationArguments&)) {
    command = AddCommand(parent, name, help, chosen, arguments, run);
    if (subject != nullptr)
      AddParsed(*command, subject, "namespace.name", [arguments](const std::string& text) {
        arguments->table = ParseTableName(text);
      })->required();
    return BodyOptions(*command, arguments->body);
  };

  BodyOptions adopt =
      add(migrate, "adopt", "Make a folder of Parquet files a table, without copying them", "TABLE",
          RunAdopt);
  AddParsed(*command, "DIR", "The folder, with partitions like day=2024-03-01",
            [arguments](const std::string& text) { arguments->body["From"] = text; })
      ->required();
  adopt.Pairs("--type", "Types", "COLUMN=TYPE, for a partition column [inferred]");

  BodyOptions rewrite =
      add(migrate, "rewrite", "Copy files or a table into a new table", "TABLE", RunRewrite);
  AddSourceOptions(rewrite);
  rewrite.Text("--format", "The new table's format")->check(CLI::IsMember({"iceberg", "delta"}));
  CLI::Option* partitions = rewrite.List("--partition-by", "Such as 'day(ts)' [as the source is]");
  command
      ->add_flag_callback(
          "--unpartitioned", [arguments] { arguments->body["PartitionBy"] = Json::array(); },
          "Have no partitions")
      ->excludes(partitions);
  rewrite.List("--cluster-by", "The columns that compaction clusters it by", /*is_names=*/true);
  for (BodyOptions* body : {&adopt, &rewrite}) {
    body->Pairs("--property", "Properties", "KEY=VALUE, for the new table");
    body->Flag("--dry-run", "Show the table that it would make");
  }

  BodyOptions backfill =
      add(migrate, "backfill", "Load history into a table whose present a pipeline writes", "TABLE",
          RunBackfill);
  AddSourceOptions(backfill);
  backfill.Text("--column", "The date, timestamp or integer that divides history from the present")
      ->required();
  backfill.Text("--until", "History is what lies before this value [the table's least]");
  backfill.List("--key", "Columns by which to leave out the rows that the table has",
                /*is_names=*/true);
  backfill.Number("--piece-rows", "About how many rows to commit at a time [10000000]");
  backfill.Number("--max-pieces", "Stop after so many, to go on later");
  AddParsed(*command, "--wait", "How long pipelines may take to catch up first [10m]",
            [arguments](const std::string& text) {
              const auto ms = ParseDuration(text);
              if (!ms) throw Invalid("\"{}\" is no duration, such as 30s or 5m", text);
              arguments->body["WaitSeconds"] = (*ms + 999) / 1000;
            });

  BodyOptions compare = add(migrate, "compare", "Hold a new table against the old one, row for row",
                            nullptr, RunCompare);
  compare.Text("LEFT", "The old table or view, or the path of Parquet files")->required();
  compare.Text("RIGHT", "The new one, which may have more columns")->required();
  compare.Text("--left-select", "A query that maps the left's rows, and calls them `source`");
  compare.Text("--right-select", "The same for the right");
  compare.List("--columns", "Only these of the left", /*is_names=*/true);
  AddComparisonOptions(compare);

  BodyOptions cutover =
      add(migrate, "cutover", "Point a view at a new table, if that has the same rows", "VIEW",
          RunCutover);
  CLI::Option* to = cutover.Text("--to", "The table");
  cutover.Flag("--create", "Make the view first, over the old table")->needs(to);
  cutover.Flag("--back", "Undo the last cutover")->excludes(to);
  AddComparisonOptions(cutover);

  BodyOptions replicate =
      add(app, "replicate", "Keep a copy of a table, with its history, in another warehouse",
          "TABLE", RunReplicate);
  replicate.Text("--to", "The folder or s3:// location of that warehouse")->required();
  replicate.Text("--to-catalog", "sqlite:PATH or postgres://…, instead of catalog.db in it");
  replicate.Text("--as", "The copy's name [the table's]");
  replicate.Flag("--forget", "Copy nothing: the copy there is gone, or is a table of its own now");
}

}  // namespace tarn::cli
