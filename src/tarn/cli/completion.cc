// Completion in shells. Their scripts ask the executable, so they fit whatever version is
// installed.
#include "tarn/cli/options.h"

namespace tarn::cli {
namespace {

// Each falls back to file names when Tarn has no word to offer.
constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kScripts = {{
    {"bash", R"sh(_tarn() {
  mapfile -t COMPREPLY < <("$1" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _tarn tarn
)sh"},
    {"zsh", R"sh(#compdef tarn
_tarn() {
  local -a offers=(${(f)"$($words[1] __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -a offers || _files
}
if [[ $funcstack[1] == _tarn ]]; then _tarn; else compdef _tarn tarn; fi
)sh"},
    {"fish", R"sh(function __tarn_offers
  set -l words (commandline --current-process --cut-at-cursor --tokenize)
  set -l last (commandline --current-token --cut-at-cursor)
  $words[1] __complete $words[2..] "$last" 2>/dev/null
end
complete --command tarn --condition 'count (__tarn_offers) >/dev/null' --no-files --arguments '(__tarn_offers)'
)sh"},
}};

// Options of a command's parents apply to it too.
std::vector<const CLI::Option*> OptionsFor(const CLI::App& command) {
  std::vector<const CLI::Option*> options;
  for (const CLI::App* level = &command; level != nullptr; level = level->get_parent()) {
    for (const CLI::Option* option : level->get_options()) {
      if (option->nonpositional() && !option->get_group().empty()) options.push_back(option);
    }
  }
  return options;
}

}  // namespace

std::set<std::string> Completions(const CLI::App& app, std::span<const std::string> words) {
  if (words.empty()) return {};
  const CLI::App* command = &app;
  const auto visible = [](const CLI::App* each) { return !each->get_group().empty(); };
  bool is_value = false;
  for (const std::string& word : words.first(words.size() - 1)) {
    // Bash splits `--option=value` into three words.
    if (word == "=" || std::exchange(is_value, false)) continue;
    for (const CLI::Option* option : OptionsFor(*command))
      is_value |=
          word.starts_with('-') && option->check_name(word) && option->get_items_expected_min() > 0;
    for (const CLI::App* next : command->get_subcommands(visible)) {
      if (next->check_name(word)) command = next;
    }
  }
  std::set<std::string> offers;
  if (is_value) return offers;
  for (const CLI::App* next : command->get_subcommands(visible)) offers.insert(next->get_name());
  for (const CLI::Option* option : OptionsFor(*command)) {
    for (const std::string& name : option->get_lnames()) {
      if (words.back().starts_with('-')) offers.insert("--" + name);
    }
  }
  std::erase_if(offers, [&](const std::string& offer) { return !offer.starts_with(words.back()); });
  return offers;
}

void AddCompletionCommand(CLI::App& app, Action& chosen) {
  CLI::App* noun =
      app.add_subcommand("completion", "Print the script that completes commands in a shell")
          ->require_subcommand(1);
  for (const auto& [shell, script] : kScripts) {
    noun->add_subcommand(std::string(shell))->callback([&chosen, text = script] {
      chosen = [text](const Environment&) -> int {
        fmt::print("{}", text);
        return kDone;
      };
    });
  }
}

}  // namespace tarn::cli
