#include "tarn/sql/tokenizer.h"

#include <algorithm>

#include "tarn/base/text.h"

namespace tarn::sql {
namespace {

constexpr size_t kNoEnd = std::string_view::npos;
constexpr std::string_view kNoBreakSpace = "\u00a0";

bool StartsWord(char c) { return IsLetter(c) || c == '_' || (c & 0x80) != 0; }

template <typename Test>
size_t RunEnd(std::string_view text, size_t from, const Test& test) {
  while (from < text.size() && test(text[from])) ++from;
  return from;
}

size_t QuotedEnd(std::string_view text, size_t open, bool backslash_escapes) {
  for (size_t i = open + 1; i < text.size(); ++i) {
    if (text[i] == text[open] && (i + 1 == text.size() || text[i + 1] != text[open])) return i + 1;
    if (text[i] == text[open] || (backslash_escapes && text[i] == '\\')) ++i;
  }
  return kNoEnd;
}

size_t CommentEnd(std::string_view text) {
  if (text.starts_with("--")) return std::min(text.find_first_of("\r\n"), text.size());
  int depth = 0;
  for (size_t i = 0; i + 1 < text.size(); ++i) {
    const std::string_view pair = text.substr(i, 2);
    if (pair != "/*" && pair != "*/") continue;
    depth += text[i++] == '/' ? 1 : -1;
    if (depth == 0) return i + 1;
  }
  return kNoEnd;
}

size_t NumberEnd(std::string_view text) {
  size_t end = RunEnd(text, 0, [](char c) { return IsDigit(c) || c == '.' || c == '_'; });
  if (end + 1 >= text.size() || (text[end] | 0x20) != 'e') return end;
  const size_t digits = end + 1 + (text[end + 1] == '+' || text[end + 1] == '-');
  end = RunEnd(text, digits, IsDigit) > digits ? RunEnd(text, digits, IsDigit) : end;
  return end;
}

// The kind and length of the token that starts `text`.
std::pair<Token::Kind, size_t> Scan(std::string_view text) {
  const char first = text[0];
  if (first == '\'') return {Token::kString, QuotedEnd(text, 0, false)};
  if (first == '"' || first == '`') return {Token::kQuotedName, QuotedEnd(text, 0, false)};
  if (text.starts_with("e'") || text.starts_with("E'"))
    return {Token::kString, QuotedEnd(text, 1, true)};
  if (IsDigit(first)) return {Token::kNumber, NumberEnd(text)};
  if (StartsWord(first)) {
    const size_t end =
        RunEnd(text, 1, [](char c) { return StartsWord(c) || IsDigit(c) || c == '$'; });
    return {Token::kWord, std::min(end, text.substr(0, end).find(kNoBreakSpace))};
  }
  if (const size_t tag = RunEnd(text, 1, StartsWord);
      first == '$' && text.substr(tag).starts_with('$')) {
    const size_t close = text.find(text.substr(0, tag + 1), tag + 1);
    return {Token::kString, close == kNoEnd ? kNoEnd : close + tag + 1};
  }
  return {Token::kSymbol, 1};
}

// Also the byte order mark and the no-break space, which editors leave in scripts.
size_t BlankLength(std::string_view text) {
  if (IsSpace(text[0])) return 1;
  if (text.starts_with("--") || text.starts_with("/*")) return CommentEnd(text);
  return text.starts_with("\xef\xbb\xbf") ? 3 : text.starts_with(kNoBreakSpace) ? 2 : 0;
}

}  // namespace

bool Token::Is(std::string_view text) const {
  return (kind == kWord || kind == kSymbol) && EqualsIgnoreCase(source, text);
}

bool Token::IsAnyOf(std::initializer_list<std::string_view> texts) const {
  return std::ranges::any_of(texts, [&](std::string_view text) { return Is(text); });
}

int Token::nesting() const {
  if (kind != kSymbol) return 0;
  return int{std::string_view("([{").contains(source)} -
         int{std::string_view(")]}").contains(source)};
}

std::string Token::value() const {
  if (kind != kString && kind != kQuotedName) return std::string(source);
  const size_t open = source[0] == '$' ? source.find('$', 1) + 1 : source.find(source.back()) + 1;
  if (source[0] == '$') return std::string(source.substr(open, source.size() - 2 * open));
  std::string text;
  for (size_t i = open; i + 1 < source.size(); i += source[i] == source.back() ? 2 : 1)
    text += source[i];
  return text;
}

std::vector<Token> Tokenize(std::string_view script) {
  std::vector<Token> tokens;
  while (!script.empty()) {
    const size_t blank = BlankLength(script);
    const auto [kind, length] = blank > 0 ? std::pair(Token::kEnd, blank) : Scan(script);
    if (length == kNoEnd) {
      tokens.push_back({Token::kUnclosed, script});
      break;
    }
    if (blank == 0) tokens.push_back({kind, script.substr(0, length)});
    script.remove_prefix(length);
  }
  return tokens;
}

size_t CompleteLength(std::string_view text) {
  size_t length = 0;
  for (const Token& token : Tokenize(text)) {
    if (token.Is(";")) length = token.source.end() - text.begin();
  }
  return length;
}

Error Script::At(const char* place, const Error& error) const {
  if (std::less()(place, text.data()) || std::greater()(place, text.data() + text.size()))
    return error;
  const std::string_view before = text.substr(0, place - text.data());
  std::string head(before.substr(before.rfind('\n') + 1));
  std::string_view tail = text.substr(before.size());
  tail = tail.substr(0, tail.find_first_of("\r\n"));
  constexpr size_t kShown = 100;
  if (const size_t size = CountCodePoints(head); size > kShown)
    head.replace(0, FirstCodePoints(head, size - kShown).size(), "...");
  std::ranges::replace(head, '\t', ' ');
  head.insert(0, fmt::format("LINE {}: ", first_line + std::ranges::count(before, '\n')));
  return Error(error.kind(), "{}\n{}{}{}\n{}^", error.what(), head, FirstCodePoints(tail, kShown),
               CountCodePoints(tail) > kShown ? "..." : "", std::string(CountCodePoints(head), ' '))
      .Hint("{}", error.hint());
}

}  // namespace tarn::sql
