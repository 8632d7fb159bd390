#include "tarn/sql/grammar.h"

#include <map>
#include <ranges>

#include <fmt/format.h>

#include "tarn/base/text.h"

namespace tarn::sql {
namespace {

const std::map<std::string, TypeId, std::less<>>& Primitives() {
  using enum TypeId;
  static const std::map<std::string, TypeId, std::less<>> kTypes = {
      {"boolean", kBoolean},
      {"bool", kBoolean},
      {"int", kInt},
      {"integer", kInt},
      {"int4", kInt},
      {"smallint", kInt},
      {"short", kInt},
      {"tinyint", kInt},
      {"byte", kInt},
      {"bigint", kLong},
      {"long", kLong},
      {"int8", kLong},
      {"float", kFloat},
      {"real", kFloat},
      {"float4", kFloat},
      {"double", kDouble},
      {"float8", kDouble},
      {"decimal", kDecimal},
      {"numeric", kDecimal},
      {"dec", kDecimal},
      {"date", kDate},
      {"time", kTime},
      {"timestamp", kTimestamp},
      {"timestamp_ntz", kTimestamp},
      {"datetime", kTimestamp},
      {"timestamptz", kTimestampTz},
      {"timestamp_ltz", kTimestampTz},
      {"timestamp_ns", kTimestampNs},
      {"timestamptz_ns", kTimestampTzNs},
      {"string", kString},
      {"varchar", kString},
      {"char", kString},
      {"text", kString},
      {"uuid", kUuid},
      {"fixed", kFixed},
      {"binary", kBinary},
      {"varbinary", kBinary},
      {"blob", kBinary},
      {"bytea", kBinary},
      {"unknown", kUnknown},
      {"void", kUnknown}};
  return kTypes;
}

Type ParsePrimitive(Parser& in) {
  const Token& name = in.Take();
  const auto known = Primitives().find(Lower(name.source));
  if (known == Primitives().end()) {
    throw in.At(name, Unsupported("the type {} is not supported", name.source)
                          .Hint("did you mean {}?",
                                Nearest(name.source, Primitives() | std::views::keys |
                                                         std::ranges::to<std::vector>())));
  }
  Type type{known->second};
  std::vector<int> sizes;
  if (in.Sees("("))
    in.List([&] { sizes.push_back(static_cast<int>(std::min<int64_t>(in.Integer(), INT32_MAX))); });
  if (type.id == TypeId::kDouble) in.Accept("PRECISION");
  if (type.id == TypeId::kDecimal) {
    type = Type::Decimal(sizes.empty() ? 10 : sizes[0], sizes.size() > 1 ? sizes[1] : 0);
    if (type.width < 1 || type.width > kMaxDecimalPrecision || type.scale > type.width) {
      throw in.At(name, Invalid("there is no type {}", ToString(type))
                            .Hint("the precision is 1 to 38, and the scale no larger"));
    }
  }
  if (type.id == TypeId::kFixed) {
    if (sizes.size() != 1 || sizes[0] < 1)
      throw in.At(name, Invalid("fixed needs a length, as in fixed(16)"));
    type.width = sizes[0];
  }
  if (type.id == TypeId::kTimestamp) {
    const bool zoned =
        !in.Accept("WITHOUT TIME ZONE") && in.AcceptAny({"WITH TIME ZONE", "WITH LOCAL TIME ZONE"});
    if (!sizes.empty() && sizes[0] > 6)
      return {zoned ? TypeId::kTimestampTzNs : TypeId::kTimestampNs};
    if (zoned) return {TypeId::kTimestampTz};
  }
  return type;
}

Type ParseTypeAt(Parser& in, int depth);

Type ParseNested(Parser& in, int depth) {
  const Token& name = in.Take();
  const bool angled = in.Accept("<");
  if (!angled) in.Expect("(");
  Type type = Type::Struct({});
  if (name.Is("ARRAY")) {
    type = Type::List(ParseTypeAt(in, depth));
  } else if (name.Is("MAP")) {
    Type key = ParseTypeAt(in, depth);
    in.Expect(",");
    type = Type::Map(std::move(key), ParseTypeAt(in, depth));
  } else {
    do {
      Field field{.name = in.Name()};
      in.Accept(":");
      field.type = ParseTypeAt(in, depth);
      field.required = in.Accept("NOT NULL");
      if (in.Accept("COMMENT")) field.doc = in.Text();
      type.fields.push_back(std::move(field));
    } while (in.Accept(","));
  }
  in.Expect(angled ? ">" : ")");
  return type;
}

Type ParseTypeAt(Parser& in, int depth) {
  if (in.Peek().kind != Token::kWord) throw in.Expected("a type");
  if (depth > 50) throw in.At(in.Peek(), Invalid("the type is nested too deeply"));
  Type type = in.Peek().IsAnyOf({"ARRAY", "MAP", "STRUCT", "ROW"}) ? ParseNested(in, depth + 1)
                                                                   : ParsePrimitive(in);
  while (depth++ <= 50 && in.Accept("[ ]")) type = Type::List(std::move(type));
  return type;
}

template <typename Parse>
auto ParseAll(std::string_view text, const Parse& parse) {
  const std::vector<Token> tokens = Tokenize(text);
  if (tokens.empty()) throw Invalid("expected a type or a column, but the text is empty");
  Parser in({text}, tokens);
  auto result = parse(in);
  in.ExpectEnd();
  return result;
}

// Only as much of the expression grammar as it takes to see where an alias starts.
void SkipOperand(Parser& in) {
  in.Accept("-");
  if (in.Accept("INTERVAL")) {
    in.Group();
    std::string unit = Lower(in.Peek().source);
    if (unit.ends_with('s')) unit.pop_back();
    for (const char* known : {"year", "month", "week", "day", "hour", "minute", "second",
                              "millisecond", "microsecond"}) {
      if (unit == known) in.Take();
    }
  } else if (in.Group()[0].kind == Token::kWord) {
    in.Accept("WITH TIME ZONE");
    if (in.Peek().kind == Token::kString || in.Sees("(")) in.Group();
  }
  while (in.Accept(": :")) ParseType(in);
}

}  // namespace

Type ParseType(Parser& in) { return ParseTypeAt(in, 0); }

Term ParseTerm(Parser& in) {
  if (!in.Peek(1).Is("(")) return {in.Path()};
  const Token& function = in.Take();
  std::string name = Lower(function.source);
  if (name.ends_with('s')) name.pop_back();
  if (name == "date") name = "day";
  Term term;
  in.List([&] {
    if (in.Peek().is_name() && term.column.empty()) {
      term.column = in.Path();
    } else {
      const bool negative = in.Accept("-");
      name += fmt::format("[{}]", in.Integer() * (negative ? -1 : 1));
    }
  });
  term.transform = Transform::Parse(name);
  if (term.column.empty() || term.transform.kind >= Transform::kVoid) {
    throw in.At(function, Invalid("{} is not a partition transform here", function.source)
                              .Hint("use year(c), month(c), day(c), hour(c), bucket(n, c) or "
                                    "truncate(n, c), with a positive n"));
  }
  return term;
}

std::string ParsePropertyKey(Parser& in) {
  if (in.Peek().kind == Token::kString) return in.Text();
  return Join(in.Path(), ".");
}

Properties ParseProperties(Parser& in) {
  Properties properties;
  in.List([&] {
    const std::string key = ParsePropertyKey(in);
    in.Accept("=");
    const Tokens value = in.Until({","});
    properties[key] = value.size() == 1 ? value[0].value() : std::string(SourceOf(value));
  });
  return properties;
}

Type ParseType(std::string_view text) {
  return ParseAll(text, [](Parser& in) { return ParseType(in); });
}

Term ParseTerm(std::string_view text) {
  return ParseAll(text, [](Parser& in) { return ParseTerm(in); });
}

std::optional<TimeTravel> ParseTimeTravel(Parser& in) {
  const size_t skip = in.Sees("FOR") ? 1 : 0;
  const bool by_time = in.Peek(skip).IsAnyOf({"TIMESTAMP", "SYSTEM_TIME"});
  if ((!by_time && !in.Peek(skip).IsAnyOf({"VERSION", "SYSTEM_VERSION"})) ||
      !in.Peek(skip + 1).Is("AS") || !in.Peek(skip + 2).Is("OF")) {
    return std::nullopt;
  }
  for (size_t i = 0; i < skip + 3; ++i) in.Take();
  const size_t start = in.position();
  do {
    SkipOperand(in);
  } while (in.AcceptAny({"+", "-", "*", "| |", "AT TIME ZONE"}));
  return TimeTravel{by_time, in.Since(start)};
}

const Token* ParseAlias(Parser& in) {
  if (in.Accept("AS") && !in.Peek().is_name()) throw in.Expected("an alias");
  if (!in.Peek().is_name() ||
      in.Peek().IsAnyOf({"WHERE",     "SET",       "USING",       "ON",     "JOIN",    "INNER",
                         "LEFT",      "RIGHT",     "FULL",        "CROSS",  "NATURAL", "ANTI",
                         "SEMI",      "ASOF",      "POSITIONAL",  "GROUP",  "ORDER",   "HAVING",
                         "LIMIT",     "OFFSET",    "FETCH",       "WINDOW", "QUALIFY", "UNION",
                         "EXCEPT",    "INTERSECT", "TABLESAMPLE", "PIVOT",  "UNPIVOT", "SELECT",
                         "RETURNING", "WITH",      "WHEN"})) {
    return nullptr;
  }
  return &in.Take();
}

std::string QuoteName(std::string_view name) { return Quote(name, '"'); }

}  // namespace tarn::sql
