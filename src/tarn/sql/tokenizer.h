// Splits SQL into tokens and statements. It runs before DuckDB's parser, which accepts some of
// Tarn's statements and backquotes with another meaning.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tarn/base/error.h"

namespace tarn::sql {

struct Token {
  enum Kind { kWord, kQuotedName, kString, kNumber, kSymbol, kUnclosed, kEnd };

  Kind kind = kEnd;
  std::string_view source;  // Points into the script.

  // For a keyword in any letter case, or a symbol, which is always one character.
  bool Is(std::string_view text) const;
  bool IsAnyOf(std::initializer_list<std::string_view> texts) const;
  bool is_name() const { return kind == kWord || kind == kQuotedName; }
  // Without quotes.
  std::string value() const;
  const char* place() const { return std::to_address(source.begin()); }
  // 1 for an opening bracket of any kind, -1 for a closing one.
  int nesting() const;
};

using Tokens = std::span<const Token>;

// Never fails: a string or comment without an end is a last token of the kind kUnclosed.
std::vector<Token> Tokenize(std::string_view script);

// The length of the part of `text` that ends with its last complete statement.
size_t CompleteLength(std::string_view text);

// The text that tokens point into, for errors that point back at it.
struct Script {
  std::string_view text;
  int first_line = 1;

  // Adds the line and a caret, if `place` lies in this script.
  Error At(const char* place, const Error& error) const;
};

}  // namespace tarn::sql
