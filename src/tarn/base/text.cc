#include "tarn/base/text.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tarn {
namespace {

char LowerChar(char c) { return IsLetter(c) ? static_cast<char>(c | 0x20) : c; }
char UpperChar(char c) { return IsLetter(c) ? static_cast<char>(c & ~0x20) : c; }

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replace = diagonal + (LowerChar(c) == LowerChar(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string Lower(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), LowerChar);
  return result;
}

std::string Upper(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), UpperChar);
  return result;
}

bool EqualsIgnoreCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, LowerChar, LowerChar);
}

std::string_view Trim(std::string_view text) {
  while (!text.empty() && IsSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t end = 0; end != std::string_view::npos;) {
    end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  return parts;
}

std::string Join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string Quote(std::string_view text, char quote) {
  std::string result(1, quote);
  for (const char c : text) result.append(c == quote ? 2 : 1, c);
  return result + quote;
}

std::string ToHex(std::string_view bytes) {
  std::string text;
  for (const char c : bytes) text += fmt::format("{:02x}", static_cast<uint8_t>(c));
  return text;
}

std::optional<std::string> FromHex(std::string_view text) {
  if (text.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (size_t i = 0; i < text.size(); i += 2) {
    uint8_t byte = 0;
    const char* pair = &text[i];
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string PercentEncode(std::string_view text, std::string_view also_safe) {
  std::string result;
  for (const char c : text) {
    if (IsLetter(c) || IsDigit(c) || c == '-' || c == '_' || c == '.' || also_safe.contains(c)) {
      result += c;
    } else {
      result += fmt::format("%{:02X}", static_cast<uint8_t>(c));
    }
  }
  return result;
}

size_t CountCodePoints(std::string_view utf8) {
  return utf8.size() - std::ranges::count_if(utf8, IsUtf8Continuation);
}

std::string_view FirstCodePoints(std::string_view utf8, size_t count) {
  for (size_t i = 0; i < utf8.size(); ++i) {
    if (!IsUtf8Continuation(utf8[i]) && count-- == 0) return utf8.substr(0, i);
  }
  return utf8;
}

std::string Nearest(std::string_view word, std::span<const std::string> candidates) {
  const auto best = std::ranges::min_element(
      candidates, {}, [&](const std::string& candidate) { return EditDistance(word, candidate); });
  return best == candidates.end() ? "" : *best;
}

std::string PercentDecode(std::string_view text, bool plus_is_space) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    if (const auto byte =
            text[i] == '%' && i + 2 < text.size() ? FromHex(text.substr(i + 1, 2)) : std::nullopt) {
      result += *byte;
      i += 2;
    } else {
      result += text[i] == '+' && plus_is_space ? ' ' : text[i];
    }
  }
  return result;
}

std::map<std::string, std::string> ParseQuery(std::string_view text) {
  std::map<std::string, std::string> parameters;
  for (const std::string& pair : Split(text, '&')) {
    const size_t equals = pair.find('=');
    if (pair.empty()) continue;
    parameters[PercentDecode(pair.substr(0, equals))] =
        equals == std::string::npos ? "" : PercentDecode(pair.substr(equals + 1));
  }
  return parameters;
}

std::string SnakeCase(std::string_view name) {
  const auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
  std::string result;
  for (size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && is_upper(name[i]) && !is_upper(name[i - 1])) result += '_';
    result += name[i];
  }
  return Lower(result);
}

std::string PascalCase(std::string_view name) {
  std::string result;
  for (size_t i = 0; i < name.size(); ++i) {
    const auto is_gap = [&](size_t at) { return name[at] == '_' || name[at] == '-'; };
    if (!is_gap(i)) result += i == 0 || is_gap(i - 1) ? Upper(name.substr(i, 1))[0] : name[i];
  }
  return result;
}

}  // namespace tarn
