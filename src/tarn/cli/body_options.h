// Options that fill the body of a request. `--first-offset` is the API's FirstOffset.
#pragma once

#include "tarn/base/text.h"
#include "tarn/cli/options.h"

namespace tarn::cli {

class BodyOptions {
 public:
  // The body has to outlive the parsing.
  BodyOptions(CLI::App& command, Json& body) : command_(command), body_(&body) {}

  CLI::Option* Text(const char* option, const char* help) {
    return command_.add_option_function<std::string>(option, Setter(option), help);
  }
  CLI::Option* Number(const char* option, const char* help) {
    return command_.add_option_function<int64_t>(option, Setter(option), help)
        ->check(CLI::NonNegativeNumber);
  }
  CLI::Option* Flag(const char* option, const char* help) {
    return command_.add_flag_callback(option, [set = Setter(option)] { set(true); }, help);
  }
  // These two may be repeated. With `is_names`, commas divide a value too.
  CLI::Option* List(const char* option, const char* help, bool is_names = false) {
    return Repeatable(AddParsed(
        command_, option, help, [body = body_, option, is_names](const std::string& text) {
          for (const std::string& item : is_names ? Split(text, ',') : std::vector{text})
            (*body)[PascalCase(option)].push_back(Trim(item));
        }));
  }
  CLI::Option* Pairs(const char* option, const char* field, const char* help) {
    return Repeatable(
        AddParsed(command_, option, help, [body = body_, field](const std::string& text) {
          const auto [key, value] = KeyAndValue(text);
          (*body)[field][key] = value;
        }));
  }

 private:
  std::function<void(const Json&)> Setter(const char* option) const {
    return [body = body_, name = PascalCase(Lower(option))](const Json& value) {
      (*body)[name] = value;
    };
  }

  CLI::App& command_;
  Json* body_;
};

}  // namespace tarn::cli
