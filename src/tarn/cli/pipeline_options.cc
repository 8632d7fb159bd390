// The arguments of `tarn pipeline`.

#include "tarn/base/text.h"
#include "tarn/cli/options.h"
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
  // `--first-offset` is the API's FirstOffset.
  const auto field = [&](const std::string& option) -> std::function<void(const Json&)> {
    return [arguments, name = PascalCase(option)](const Json& value) {
      arguments->body[name] = value;
    };
  };
  const auto text = [&](CLI::App* command, const char* option, const char* help) {
    return command->add_option_function<std::string>(option, field(option), help);
  };
  const auto number = [&](CLI::App* command, const char* option, const char* help) {
    command->add_option_function<int64_t>(option, field(option), help)
        ->check(CLI::NonNegativeNumber);
  };
  const auto flag = [&](CLI::App* command, const char* option, const char* help) {
    command->add_flag_callback(option, [set = field(option)] { set(true); }, help);
  };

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
  text(resume, "--from",
       "earliest, latest, a time, an offset, PARTITION:OFFSET,...; after a rollback, table or "
       "committed");
  CLI::App* replay = verb("replay", "Decode its dead letters again");
  flag(replay, "--force", "Even if they could replace later changes of their keys");
  CLI::App* verify = verb("verify", "Compare its tables with Kafka");
  number(verify, "--sample", "Only so many offsets of each partition, from a random one on");
  CLI::App* republish = verb("republish", "Write a range of its table to a topic");
  text(republish, "--to-topic", "The topic to write to")->required();
  text(republish, "--to-cluster", "The cluster of that topic [the pipeline's]");
  flag(republish, "--repartition", "Choose partitions by key, not as they were");
  for (CLI::App* command : {resume, replay, verify, republish})
    text(command, "--topic", "Only this one of the pipeline's topics");
  for (CLI::App* command : {verify, republish}) {
    number(command, "--partition", "Only this partition");
    number(command, "--first-offset", "From this offset");
    number(command, "--last-offset", "Up to and including this offset");
    text(command, "--since", "From this Kafka timestamp");
    text(command, "--until", "Up to and including this Kafka timestamp");
  }
}

}  // namespace tarn::cli
