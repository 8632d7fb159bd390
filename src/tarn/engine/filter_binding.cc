#include "tarn/engine/filter_binding.h"

#include <algorithm>

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/parser/expression/conjunction_expression.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/expression_binder/where_binder.hpp>

#include "tarn/engine/duck_errors.h"
#include "tarn/engine/duck_types.h"
#include "tarn/engine/engine.h"

namespace tarn {
namespace {

using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using Op = Predicate::Op;

const Predicate kOpaque{Op::kOpaque};

std::optional<Op> ComparisonOp(ExpressionType type) {
  switch (type) {
    case ExpressionType::COMPARE_EQUAL: return Op::kIn;
    case ExpressionType::COMPARE_NOTEQUAL: return Op::kNotIn;
    case ExpressionType::COMPARE_LESSTHAN: return Op::kLess;
    case ExpressionType::COMPARE_LESSTHANOREQUALTO: return Op::kLessOrEqual;
    case ExpressionType::COMPARE_GREATERTHAN: return Op::kGreater;
    case ExpressionType::COMPARE_GREATERTHANOREQUALTO: return Op::kGreaterOrEqual;
    default: return std::nullopt;
  }
}

class Translator {
 public:
  Translator(duckdb::ClientContext& context, uint64_t table_index,
             std::span<const Field* const> columns)
      : context_(context), table_index_(table_index), columns_(columns) {}

  // Holds for the rows where the expression is true, or with `negated`, where it is false.
  Predicate Translate(const Expression& expression, bool negated) const {
    if (const auto constant = Constant(expression)) {
      return {!constant->IsNull() && constant->GetValue<bool>() != negated ? Op::kTrue
                                                                           : Op::kFalse};
    }
    switch (expression.GetExpressionClass()) {
      case ExpressionClass::BOUND_CONJUNCTION: {
        std::vector<Predicate> parts;
        for (const auto& child : expression.Cast<duckdb::BoundConjunctionExpression>().children)
          parts.push_back(Translate(*child, negated));
        return Combine(std::move(parts),
                       (expression.type == ExpressionType::CONJUNCTION_AND) != negated);
      }
      case ExpressionClass::BOUND_COMPARISON: {
        const auto& comparison = expression.Cast<duckdb::BoundComparisonExpression>();
        return Comparison(expression.type, *comparison.left, *comparison.right, negated);
      }
      case ExpressionClass::BOUND_BETWEEN: {
        const auto& between = expression.Cast<duckdb::BoundBetweenExpression>();
        return Combine(
            {Comparison(between.LowerComparisonType(), *between.input, *between.lower, negated),
             Comparison(between.UpperComparisonType(), *between.input, *between.upper, negated)},
            !negated);
      }
      case ExpressionClass::BOUND_OPERATOR:
        return Operator(expression.Cast<duckdb::BoundOperatorExpression>(), negated);
      case ExpressionClass::BOUND_FUNCTION:
        if (Column(expression) == nullptr)
          return Prefix(expression.Cast<duckdb::BoundFunctionExpression>(), negated);
        [[fallthrough]];
      default: {
        const Field* flag = Column(expression);
        return flag != nullptr ? Predicate::Of(Op::kIn, *flag, {!negated}) : kOpaque;
      }
    }
  }

 private:
  static Predicate Combine(std::vector<Predicate> parts, bool all) {
    return all ? Predicate::All(std::move(parts)) : Predicate::Any(std::move(parts));
  }

  std::optional<duckdb::Value> Constant(const Expression& expression) const {
    duckdb::Value value;
    if (!expression.IsFoldable() ||
        !duckdb::ExpressionExecutor::TryEvaluateScalar(context_, expression, value))
      return std::nullopt;
    return value;
  }

  bool IsUtc() const {
    duckdb::Value zone;
    return context_.TryGetCurrentSetting("TimeZone", zone) && zone.ToString() == "UTC";
  }

  // Whether a cast keeps different values different, and in their order.
  bool KeepsOrder(const LogicalType& from, const LogicalType& to) const {
    const bool is_exact = from.IsIntegral() || from.id() == LogicalTypeId::DECIMAL;
    const auto scale = [](const LogicalType& type) {
      return type.IsIntegral() ? 0 : duckdb::DecimalType::GetScale(type);
    };
    if (is_exact && (to.IsIntegral() || to.id() == LogicalTypeId::DECIMAL))
      return scale(to) >= scale(from);
    if (to.id() == LogicalTypeId::DOUBLE)
      return from.id() == LogicalTypeId::FLOAT || from.id() == LogicalTypeId::INTEGER;
    const bool is_local_time =
        from.id() == LogicalTypeId::DATE || from.id() == LogicalTypeId::TIMESTAMP;
    return is_local_time && (to.id() == LogicalTypeId::TIMESTAMP ||
                             (to.id() == LogicalTypeId::TIMESTAMP_TZ && IsUtc()));
  }

  // The field that an expression stands for, through struct access and harmless casts.
  const Field* Column(const Expression& expression) const {
    if (expression.GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF) {
      const auto& column = expression.Cast<duckdb::BoundColumnRefExpression>();
      const auto& [table, index] = column.binding;
      return column.depth == 0 && table == table_index_ && index < columns_.size() ? columns_[index]
                                                                                   : nullptr;
    }
    if (expression.GetExpressionClass() == ExpressionClass::BOUND_CAST) {
      const auto& cast = expression.Cast<duckdb::BoundCastExpression>();
      return !cast.try_cast && KeepsOrder(cast.child->return_type, cast.return_type)
                 ? Column(*cast.child)
                 : nullptr;
    }
    if (expression.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) return nullptr;
    const auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
    if (call.function.name != "struct_extract") return nullptr;
    const Field* parent = Column(*call.children[0]);
    const auto name = Constant(*call.children[1]);
    return parent != nullptr && name ? FindByName(parent->type.fields, name->ToString()) : nullptr;
  }

  Predicate Comparison(ExpressionType type, const Expression& left, const Expression& right,
                       bool negated) const {
    if (!ComparisonOp(type)) return kOpaque;
    if (Column(left) == nullptr && Column(right) != nullptr)
      return Comparison(duckdb::FlipComparisonExpression(type), right, left, negated);
    const Field* field = Column(left);
    const auto constant = Constant(right);
    if (field == nullptr || field->type.is_nested() || !constant) return kOpaque;
    if (constant->IsNull()) return {Op::kFalse};
    const Op op = *ComparisonOp(negated ? duckdb::NegateComparisonExpression(type) : type);
    // The default casts apply no time zone, which is right since KeepsOrder allows only UTC.
    duckdb::Value narrowed;
    duckdb::Value restored;
    std::string failure;
    if (!constant->DefaultTryCastAs(DuckType(field->type), narrowed, &failure) ||
        !narrowed.DefaultTryCastAs(constant->type(), restored, &failure)) {
      return kOpaque;
    }
    const Value value = ValueFromDuck(field->type, narrowed);
    if (restored == *constant) return Predicate::Of(op, *field, {value});
    // The constant lies between `value` and its neighbour, so no row equals it.
    if (op == Op::kIn || op == Op::kNotIn)
      return op == Op::kIn ? Predicate{Op::kFalse} : Predicate::Of(Op::kNotNull, *field);
    const bool was_lowered = restored < *constant;
    if (op == Op::kLess || op == Op::kLessOrEqual)
      return Predicate::Of(was_lowered ? Op::kLessOrEqual : Op::kLess, *field, {value});
    return Predicate::Of(was_lowered ? Op::kGreater : Op::kGreaterOrEqual, *field, {value});
  }

  Predicate Operator(const duckdb::BoundOperatorExpression& expression, bool negated) const {
    const auto& operands = expression.children;
    switch (expression.type) {
      case ExpressionType::OPERATOR_NOT: return Translate(*operands[0], !negated);
      case ExpressionType::OPERATOR_IS_NOT_NULL: negated = !negated; [[fallthrough]];
      case ExpressionType::OPERATOR_IS_NULL: {
        const Field* field = Column(*operands[0]);
        return field == nullptr || field->type.is_nested()
                   ? kOpaque
                   : Predicate::Of(negated ? Op::kNotNull : Op::kIsNull, *field);
      }
      case ExpressionType::COMPARE_NOT_IN: negated = !negated; [[fallthrough]];
      case ExpressionType::COMPARE_IN: {
        std::vector<Predicate> parts;
        for (const auto& operand : std::span(operands).subspan(1)) {
          Predicate part =
              Comparison(ExpressionType::COMPARE_EQUAL, *operands[0], *operand, negated);
          const bool joins = !parts.empty() && !part.values.empty() && parts.back().op == part.op &&
                             parts.back().field == part.field;
          if (joins) {
            parts.back().values.push_back(part.values[0]);
          } else {
            parts.push_back(std::move(part));
          }
        }
        return Combine(std::move(parts), negated);
      }
      default: return kOpaque;
    }
  }

  Predicate Prefix(const duckdb::BoundFunctionExpression& call, bool negated) const {
    const std::string& name = call.function.name;
    const bool is_like = name == "~~" || name == "!~~";
    if (!is_like && name != "prefix" && name != "starts_with" && name != "^@") return kOpaque;
    const Field* field = Column(*call.children[0]);
    const auto constant = Constant(*call.children[1]);
    if (field == nullptr || field->type.id != TypeId::kString || !constant || constant->IsNull())
      return kOpaque;
    std::string prefix = duckdb::StringValue::Get(*constant);
    if (is_like) {
      if (!prefix.ends_with('%') || prefix.find_first_of("%_") != prefix.size() - 1) return kOpaque;
      prefix.pop_back();
    }
    return Predicate::Of(negated != (name == "!~~") ? Op::kNotStartsWith : Op::kStartsWith, *field,
                         {prefix});
  }

  duckdb::ClientContext& context_;
  uint64_t table_index_;
  std::span<const Field* const> columns_;
};

Predicate Bind(duckdb::ClientContext& context, const Schema& schema, const std::string& alias,
               const std::string& condition, bool lenient) {
  duckdb::vector<std::string> names;
  duckdb::vector<LogicalType> types;
  std::vector<const Field*> columns;
  for (const Field& field : schema.fields) {
    names.push_back(field.name);
    types.push_back(DuckType(field.type));
    columns.push_back(&field);
  }
  auto parts = FromDuck([&] { return duckdb::Parser::ParseExpressionList(condition); });
  if (parts.size() != 1) throw Invalid("expected one condition, not {}", condition);
  if (parts[0]->type == ExpressionType::CONJUNCTION_AND) {
    const auto whole = std::move(parts[0]);
    parts = std::move(whole->Cast<duckdb::ConjunctionExpression>().children);
  }
  std::vector<Predicate> filters;
  for (auto& part : parts) {
    try {
      FromDuck([&] {
        context.RunFunctionInTransaction([&] {
          const auto binder = duckdb::Binder::CreateBinder(context);
          const auto index = binder->GenerateTableIndex();
          binder->bind_context.AddGenericBinding(index, alias, names, types);
          filters.push_back(
              Translator(context, index, columns)
                  .Translate(*duckdb::WhereBinder(*binder, context).Bind(part), false));
        });
      });
    } catch (const Error&) {
      if (!lenient) throw;
      filters.push_back(kOpaque);
    }
  }
  return Predicate::All(std::move(filters));
}

bool HasOpaquePart(const Predicate& filter) {
  return filter.op == Op::kOpaque || std::ranges::any_of(filter.children, HasOpaquePart);
}

}  // namespace

Predicate ToPredicate(duckdb::ClientContext& context, const Expression& condition,
                      uint64_t table_index, std::span<const Field* const> columns) {
  return Translator(context, table_index, columns).Translate(condition, false);
}

Predicate BindImpliedFilter(duckdb::ClientContext& context, const Schema& schema,
                            const std::string& alias, const std::string& condition) {
  try {
    return Bind(context, schema, alias, condition, /*lenient=*/true);
  } catch (const Error&) {
    return kOpaque;  // The query that holds the condition says what is wrong, and where.
  }
}

Predicate BindFileFilter(Engine& engine, const Schema& schema, const std::string& alias,
                         const std::string& condition) {
  const duckdb::Connection connection(engine.database());
  Predicate filter = Bind(*connection.context, schema, alias, condition, /*lenient=*/false);
  if (HasOpaquePart(filter)) {
    throw Invalid("cannot choose files by the condition {}", condition)
        .Hint(
            "compare columns with constants, using =, <, BETWEEN, IN, IS NULL, LIKE 'prefix%', "
            "AND, OR and NOT");
  }
  return filter;
}

}  // namespace tarn
