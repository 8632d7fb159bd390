#include "tarn/base/problems.h"

namespace tarn {
namespace {

std::string Listed(const std::vector<Problem>& problems) {
  std::string text = problems.size() > 1 ? fmt::format("{} problems", problems.size()) : "";
  for (const auto& [field, message] : problems)
    text += fmt::format("{}{}{}{}", text.empty() ? "" : "\n  ", field, field.empty() ? "" : ": ",
                        message);
  return text;
}

}  // namespace

InvalidFields::InvalidFields(std::vector<Problem> problems)
    : Error(ErrorKind::kInvalidInput, "{}", Listed(problems)), problems_(std::move(problems)) {}

std::string OneLine(const Error& error) {
  const std::string_view message = error.what();
  return std::string(message.substr(0, message.find('\n'))) +
         (error.hint().empty() ? "" : "; " + error.hint());
}

bool BlamesInput(const Error& error) {
  using enum ErrorKind;
  const ErrorKind kind = error.kind();
  return kind == kInvalidInput || kind == kNotFound || kind == kAlreadyExists ||
         kind == kUnsupported || kind == kCorrupt;
}

bool IsDamage(const Error& error) {
  return error.kind() == ErrorKind::kCorrupt || error.kind() == ErrorKind::kNotFound;
}

bool Problems::Try(const std::string& field, const std::function<void()>& check) {
  try {
    check();
    return true;
  } catch (const Error& error) {
    if (!BlamesInput(error)) throw;
    Add(field, OneLine(error));
    return false;
  }
}

void Problems::ThrowIfAny() const {
  if (!all_.empty()) throw InvalidFields(all_);
}

}  // namespace tarn
