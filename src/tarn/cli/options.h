// What the files that declare commands and their arguments share.
#pragma once

#include <functional>
#include <set>

#include <CLI/CLI.hpp>

#include "tarn/cli/commands.h"

namespace tarn::cli {

// Runs the command that was chosen, once all arguments are known.
using Action = std::function<int(const Environment&)>;

// Each adds commands to `app`. The one that is typed sets `chosen`.
void AddServerCommands(CLI::App& app, Action& chosen);
void AddCatalogCommands(CLI::App& app, Action& chosen);
void AddMaintenanceCommands(CLI::App& app, Action& chosen);
void AddPipelineCommands(CLI::App& app, Action& chosen);
void AddDeclarationCommands(CLI::App& app, Action& chosen);
void AddMigrationCommands(CLI::App& app, Action& chosen);
void AddCompletionCommand(CLI::App& app, Action& chosen);

// The commands or options that the last of the words after `tarn` could become.
std::set<std::string> Completions(const CLI::App& app, std::span<const std::string> words);

// Also the options for Spark and for leases, which fill `settings`.
void AddClusterCommands(CLI::App& app, Settings& settings, Action& chosen);

// A command that is run with `arguments` once its options have filled them.
template <typename Arguments>
CLI::App* AddCommand(CLI::App& parent, const char* name, const char* help, Action& chosen,
                     const std::shared_ptr<Arguments>& arguments,
                     int (*run)(const Environment&, const Arguments&)) {
  return parent.add_subcommand(name, help)->callback([&chosen, arguments, run] {
    chosen = [arguments, run](const Environment& env) { return run(env, *arguments); };
  });
}

// Makes an option's bad value a usage error.
inline CLI::Option* AddParsed(CLI::App& command, const std::string& name, const std::string& help,
                              const std::function<void(const std::string&)>& parse) {
  return command.add_option(
      name,
      [name, parse](const CLI::results_t& values) {
        try {
          for (const std::string& value : values) parse(value);
        } catch (const Error& error) {
          throw CLI::ValidationError(
              name, error.what() + (error.hint().empty() ? "" : "; " + error.hint()));
        }
        return true;
      },
      help);
}

inline CLI::Option* Repeatable(CLI::Option* option) {
  return option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

inline std::pair<std::string, std::string> KeyAndValue(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos || equals == 0)
    throw Invalid("\"{}\" is not of the form NAME=VALUE", text);
  return {text.substr(0, equals), text.substr(equals + 1)};
}

inline int64_t ParseMemory(const std::string& text) {
  const int64_t bytes = ParseSize(text);
  if (bytes < 32 * kMiB) throw Invalid("{} is too little; Tarn needs at least 32MiB", text);
  return bytes;
}

}  // namespace tarn::cli
