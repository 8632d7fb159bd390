// The one way in which Tarn fails.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include <fmt/format.h>

namespace tarn {

enum class ErrorKind {
  kNotFound,
  kAlreadyExists,
  kInvalidInput,
  kConflict,       // A commit was definitely refused.
  kCommitUnknown,  // A commit may or may not have happened, so its files must stay.
  kUnsupported,
  kCorrupt,
  kDenied,
  kUnavailable,
  kCancelled,
  kTimeout,
  kUnauthenticated,
};

// The message names the thing and the cause; the hint gives the way out.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  Error(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)), kind_(kind) {}

  template <typename... Args>
  Error Hint(fmt::format_string<Args...> format, Args&&... args) const {
    Error copy = *this;
    copy.hint_ = fmt::format(format, std::forward<Args>(args)...);
    return copy;
  }

  // The same error, with `context` in front of its message.
  Error In(std::string_view context) const {
    return Error(kind_, "{}: {}", context, what()).Hint("{}", hint_);
  }

  ErrorKind kind() const { return kind_; }
  const std::string& hint() const { return hint_; }

 private:
  ErrorKind kind_;
  std::string hint_;
};

template <typename... Args>
Error Invalid(fmt::format_string<Args...> format, Args&&... args) {
  return {ErrorKind::kInvalidInput, format, std::forward<Args>(args)...};
}

template <typename... Args>
Error NotFound(fmt::format_string<Args...> format, Args&&... args) {
  return {ErrorKind::kNotFound, format, std::forward<Args>(args)...};
}

template <typename... Args>
Error Corrupt(fmt::format_string<Args...> format, Args&&... args) {
  return {ErrorKind::kCorrupt, format, std::forward<Args>(args)...};
}

template <typename... Args>
Error Unsupported(fmt::format_string<Args...> format, Args&&... args) {
  return {ErrorKind::kUnsupported, format, std::forward<Args>(args)...};
}

template <typename... Args>
Error Conflict(fmt::format_string<Args...> format, Args&&... args) {
  return {ErrorKind::kConflict, format, std::forward<Args>(args)...};
}

// Runs `read`, and names `file` in whatever it throws. A codec's own exception means damage.
template <typename Read>
auto Reading(std::string_view file, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    if (std::string_view(error.what()).contains(file)) throw;
    throw error.In(file);
  } catch (const std::exception& error) {
    throw Corrupt("cannot read {}: {}", file, error.what());
  }
}

}  // namespace tarn
