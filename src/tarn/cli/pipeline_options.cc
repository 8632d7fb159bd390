// The arguments of `tarn pipeline`.

#include "tarn/cli/body_options.h"
#include "tarn/cli/pipeline_commands.h"

namespace tarn::cli {

void AddPipelineCommands(CLI::App& app, Action& chosen) {
  const auto arguments = std::make_shared<PipelineArguments>();
  CLI::App& noun = *app.add_subcommand("pipeline", "Manage pipelines from Kafka topics to tables")
                        ->require_subcommand(1);
  const auto verb = [&](const char* name, const char* help, bool needs_name = true) {
    CLI::App* command = noun.add_subcommand(name, help);
    command->callback([&chosen, arguments, name] {
      arguments->verb = name;
      chosen = [arguments](const Environment& env) { return RunPipeline(env, *arguments); };
    });
    if (needs_name) command->add_option("NAME", arguments->name)->required();
    return command;
  };
  const auto body = [&](CLI::App* command) { return BodyOptions(*command, arguments->body); };

  CLI::App* create = verb("create", "Declare the clusters and pipelines of a YAML file", false);
  create->add_option("-f,--file", arguments->file, "The file, or - for standard input")->required();
  create->add_flag("--replace", arguments->replaces, "Change those that exist");
  verb("list", "List them with their state, lag, freshness and throughput", false);
  verb("status", "Show the same for each topic of one, with its last error", false)
      ->add_option("NAME", arguments->name);
  verb("delete", "Delete one, and keep its tables")
      ->add_flag("--cluster", arguments->is_cluster, "NAME is a cluster");
  verb("pause", "Stop reading");
  CLI::App* resume = verb("resume", "Go on after a pause or a fault");
  body(resume).Text(
      "--from",
      "earliest, latest, a time, an offset, PARTITION:OFFSET,...; after a rollback, table or "
      "committed");
  CLI::App* replay = verb("replay", "Decode its dead letters again");
  body(replay).Flag("--force", "Even if they could replace later changes of their keys");
  CLI::App* verify = verb("verify", "Compare its tables with Kafka");
  body(verify).Number("--sample", "Only so many offsets of each partition, from a random one on");
  CLI::App* republish = verb("republish", "Write a range of its table to a topic");
  body(republish).Text("--to-topic", "The topic to write to")->required();
  body(republish).Text("--to-cluster", "The cluster of that topic [the pipeline's]");
  body(republish).Flag("--repartition", "Choose partitions by key, not as they were");
  for (CLI::App* command : {resume, replay, verify, republish})
    body(command).Text("--topic", "Only this one of the pipeline's topics");
  for (CLI::App* command : {verify, republish}) {
    body(command).Number("--partition", "Only this partition");
    body(command).Number("--first-offset", "From this offset");
    body(command).Number("--last-offset", "Up to and including this offset");
    body(command).Text("--since", "From this Kafka timestamp");
    body(command).Text("--until", "Up to and including this Kafka timestamp");
  }
}

}  // namespace tarn::cli
