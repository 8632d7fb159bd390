// A cursor over the tokens of one statement. A phrase is keywords and symbols with spaces between.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "tarn/sql/tokenizer.h"

namespace tarn::sql {

class Parser {
 public:
  // `tokens` is not empty.
  Parser(Script script, Tokens tokens);

  const Script& script() const { return script_; }
  bool done() const { return next_ >= tokens_.size(); }
  const Token& Peek(size_t ahead = 0) const {
    return next_ + ahead < tokens_.size() ? tokens_[next_ + ahead] : end_;
  }
  const Token& Take();

  size_t position() const { return next_; }
  Tokens Since(size_t position) const { return tokens_.subspan(position, next_ - position); }

  bool Sees(std::string_view phrase) const { return Match(phrase) > 0; }
  bool Accept(std::string_view phrase);
  bool AcceptAny(std::initializer_list<std::string_view> phrases);
  void Expect(std::string_view phrase);
  void ExpectEnd() const;

  std::string Name();
  // Names with dots between them.
  std::vector<std::string> Path();
  // In single or double quotes.
  std::string Text();
  int64_t Integer();

  // From an opening bracket to the one that closes it.
  Tokens Group();
  // At least one token, up to the first of `stops` or a closing bracket that is outside brackets
  // and CASE expressions.
  Tokens Until(std::initializer_list<std::string_view> stops = {});

  // `(item, item, ...)`
  template <typename ParseItem>
  void List(const ParseItem& parse_item) {
    Expect("(");
    do {
      parse_item();
    } while (Accept(","));
    Expect(")");
  }

  // The same, where the brackets may be left out.
  template <typename ParseItem>
  void LooseList(const ParseItem& parse_item) {
    if (Sees("(")) return List(parse_item);
    do {
      parse_item();
    } while (Accept(","));
  }

  // A syntax error at the next token.
  Error Expected(std::string_view what) const;
  Error At(const Token& token, const Error& error) const {
    return script_.At(token.place(), error);
  }

 private:
  // How many tokens the phrase has if it comes next, and otherwise 0.
  size_t Match(std::string_view phrase) const;

  Script script_;
  Tokens tokens_;
  Token end_;
  size_t next_ = 0;
};

// The text from the first token to the last, as it was typed.
inline std::string_view SourceOf(Tokens tokens) {
  return {tokens.front().source.begin(), tokens.back().source.end()};
}

}  // namespace tarn::sql
