#include "tarn/ingest/number.h"

#include <algorithm>

#include "tarn/base/text.h"

namespace tarn {
namespace {

bool TakePrefix(std::string_view& text, std::initializer_list<std::string_view> prefixes) {
  const auto* found = std::ranges::find_if(
      prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
  if (found != prefixes.end()) text.remove_prefix(found->size());
  return found != prefixes.end();
}

size_t TakeDigits(std::string_view& text, std::string& out) {
  const size_t count = std::ranges::find_if_not(text, IsDigit) - text.begin();
  out += text.substr(0, count);
  text.remove_prefix(count);
  return count;
}

bool IsAnyOf(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return EqualsIgnoreCase(text, word); });
}

}  // namespace

std::optional<std::string> PlainNumber(std::string_view text, char mark) {
  std::string plain = TakePrefix(text, {"-", "\u2212"}) ? "-" : "";
  if (plain.empty()) TakePrefix(text, {"+"});
  const bool starts_with_zero = text.starts_with('0');
  size_t digits = TakeDigits(text, plain);
  const bool may_group = digits >= 1 && digits <= 3 && !starts_with_zero;
  while (may_group && !text.empty() &&
         TakePrefix(text, {mark == '.' ? "," : ".", "'", "\u00a0", "\u202f"})) {
    if (TakeDigits(text, plain) != 3) return std::nullopt;
  }
  if (TakePrefix(text, {{&mark, 1}})) {
    plain += '.';
    digits += TakeDigits(text, plain);
  }
  if (digits == 0) return std::nullopt;
  if (!text.empty() && TakePrefix(text, {"e", "E"})) {
    plain += TakePrefix(text, {"-"}) ? "e-" : "e";
    if (plain.back() == 'e') TakePrefix(text, {"+"});
    if (TakeDigits(text, plain) == 0) return std::nullopt;
  }
  return text.empty() ? std::optional(std::move(plain)) : std::nullopt;
}

bool IsNonFinite(std::string_view text) {
  return IsAnyOf(text, {"nan", "inf", "-inf", "infinity", "-infinity"});
}

bool MeansMissing(std::string_view text) {
  return text.empty() || IsAnyOf(text, {"NA", "N/A", "#N/A", "NULL", "\\N"});
}

}  // namespace tarn
