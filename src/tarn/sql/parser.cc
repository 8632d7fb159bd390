#include "tarn/sql/parser.h"

#include <algorithm>

#include <fmt/format.h>

#include "tarn/base/text.h"

namespace tarn::sql {

Parser::Parser(Script script, Tokens tokens)
    : script_(script),
      tokens_(tokens),
      end_{Token::kEnd, tokens.back().source.substr(tokens.back().source.size())} {}

const Token& Parser::Take() {
  if (done()) throw Expected("more");
  return tokens_[next_++];
}

size_t Parser::Match(std::string_view phrase) const {
  size_t count = 0;
  for (size_t space = 0; space != std::string_view::npos; phrase.remove_prefix(space + 1)) {
    space = phrase.find(' ');
    if (!Peek(count++).Is(phrase.substr(0, space))) return 0;
  }
  return count;
}

bool Parser::Accept(std::string_view phrase) {
  const size_t count = Match(phrase);
  next_ += count;
  return count > 0;
}

bool Parser::AcceptAny(std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return Accept(phrase); });
}

void Parser::Expect(std::string_view phrase) {
  if (!Accept(phrase))
    throw Expected(IsLetter(phrase[0]) ? std::string(phrase) : Quote(phrase, '"'));
}

void Parser::ExpectEnd() const {
  if (!done()) throw Expected("the end of the statement");
}

std::string Parser::Name() {
  if (!Peek().is_name()) throw Expected("a name");
  return Take().value();
}

std::vector<std::string> Parser::Path() {
  std::vector<std::string> path = {Name()};
  for (; Peek().Is(".") && Peek(1).is_name(); path.push_back(Name())) ++next_;
  return path;
}

std::string Parser::Text() {
  if (Peek().kind != Token::kString && Peek().kind != Token::kQuotedName)
    throw Expected("text in quotes");
  return Take().value();
}

int64_t Parser::Integer() {
  const auto number = ParseNumber<int64_t>(Peek().source);
  if (!number) throw Expected("a whole number");
  ++next_;
  return *number;
}

Tokens Parser::Group() {
  const size_t start = next_;
  for (int depth = Take().nesting(); depth > 0; depth += Take().nesting()) {
    if (done()) throw Expected("a closing bracket");
  }
  return Since(start);
}

Tokens Parser::Until(std::initializer_list<std::string_view> stops) {
  const size_t start = next_;
  for (int cases = 0; !done() && Peek().nesting() >= 0;) {
    // After a dot a keyword is a name, and FROM also ends IS DISTINCT FROM.
    const bool is_plain =
        next_ > start &&
        (tokens_[next_ - 1].Is(".") || (tokens_[next_ - 1].Is("DISTINCT") && Peek().Is("FROM")));
    if (!is_plain) {
      if (cases == 0 &&
          std::ranges::any_of(stops, [&](std::string_view stop) { return Sees(stop); }))
        break;
      cases += int{Peek().Is("CASE")} - int{cases > 0 && Peek().Is("END")};
    }
    Group();
  }
  if (next_ == start) throw Expected("an expression");
  return Since(start);
}

Error Parser::Expected(std::string_view what) const {
  const std::string where =
      done() ? "at the end of the statement" : fmt::format("at or near \"{}\"", Peek().source);
  return At(Peek(), Invalid("syntax error {}: expected {}", where, what));
}

}  // namespace tarn::sql
