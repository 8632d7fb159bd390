// Small string functions. Letter case is ASCII only.
#pragma once

#include <charconv>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tarn {

std::string Lower(std::string_view text);
std::string Upper(std::string_view text);
bool EqualsIgnoreCase(std::string_view a, std::string_view b);
std::string_view Trim(std::string_view text);
std::vector<std::string> Split(std::string_view text, char separator);
std::string Join(std::span<const std::string> parts, std::string_view separator);

// Between `FilesIn` and `files_in`. PascalCase takes hyphens too.
std::string SnakeCase(std::string_view name);
std::string PascalCase(std::string_view name);

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }
inline bool IsLetter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
inline bool IsSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
inline bool IsUtf8Continuation(char c) { return (c & 0xc0) == 0x80; }

// `text` between two `quote`s, with those inside it doubled, as SQL and CSV have it.
std::string Quote(std::string_view text, char quote);

std::string ToHex(std::string_view bytes);
std::optional<std::string> FromHex(std::string_view text);

// Escapes all that is not safe in one segment of a path or URL.
std::string PercentEncode(std::string_view text, std::string_view also_safe = "");
// A percent sign that starts no escape stays as it is.
std::string PercentDecode(std::string_view text, bool plus_is_space = true);
// Of a URL or a form: `a=1&b=2`.
std::map<std::string, std::string> ParseQuery(std::string_view text);

size_t CountCodePoints(std::string_view utf8);
std::string_view FirstCodePoints(std::string_view utf8, size_t count);

// The candidate that the fewest edits turn `word` into; empty without candidates.
std::string Nearest(std::string_view word, std::span<const std::string> candidates);

// Nothing unless all of `text` is a number that fits `T`.
template <typename T>
std::optional<T> ParseNumber(std::string_view text) {
  T value{};
  const char* last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value);
  if (error != std::errc() || end != last) return std::nullopt;
  return value;
}

}  // namespace tarn
