#include "tarn/engine/duck_errors.h"

#include "tarn/base/text.h"

namespace tarn {

duckdb::Exception ToDuck(const Error& error) {
  return {
      {{"tarn_kind", std::to_string(static_cast<int>(error.kind()))}, {"tarn_hint", error.hint()}},
      duckdb::ExceptionType::INVALID_INPUT,
      error.what()};
}

Error ToError(const duckdb::ErrorData& error) {
  // DuckDB quotes the text that it was given, which is not what the user typed.
  const std::string message = error.RawMessage().substr(
      0,
      std::min(error.RawMessage().find("\n\nLINE "), error.RawMessage().find("\n\nStack Trace:")));
  const auto& extra = error.ExtraInfo();
  if (extra.contains("tarn_kind")) {
    return Error(static_cast<ErrorKind>(std::stoi(extra.at("tarn_kind"))), "{}", message)
        .Hint("{}", extra.at("tarn_hint"));
  }
  switch (error.Type()) {
    case duckdb::ExceptionType::INTERRUPT: return {ErrorKind::kCancelled, "interrupted"};
    case duckdb::ExceptionType::CATALOG: return NotFound("{}", Trim(message));
    case duckdb::ExceptionType::NOT_IMPLEMENTED: return Unsupported("{}", Trim(message));
    case duckdb::ExceptionType::OUT_OF_MEMORY:
      return Error(ErrorKind::kUnavailable, "out of memory: {}",
                   message.substr(0, message.find('\n')))
          .Hint("raise --memory, or lower --threads");
    default: return Invalid("{}", Trim(message));
  }
}

}  // namespace tarn
