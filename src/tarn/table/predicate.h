// The part of a filter that can be tested against metadata. It has SQL's meaning: no comparison
// holds for null, and NaN is above every number. Negations are already pushed into the leaves.
#pragma once

#include <vector>

#include "tarn/table/schema.h"

namespace tarn {

struct Predicate {
  enum Op {
    kTrue,
    kFalse,
    kOpaque,  // A condition that metadata cannot decide.
    kAnd,
    kOr,
    kIsNull,
    kNotNull,
    kLess,
    kLessOrEqual,
    kGreater,
    kGreaterOrEqual,
    kIn,
    kNotIn,
    kStartsWith,
    kNotStartsWith,
  };

  Op op = kTrue;
  FieldId field = 0;
  Type type;      // Of the field.
  Values values;  // None is null.
  std::vector<Predicate> children;

  static Predicate Of(Op op, const Field& field, Values values = {}) {
    return {op, field.id, field.type, std::move(values)};
  }
  static Predicate All(std::vector<Predicate> children) {
    return {.op = kAnd, .children = std::move(children)};
  }
  static Predicate Any(std::vector<Predicate> children) {
    return {.op = kOr, .children = std::move(children)};
  }

  bool operator==(const Predicate&) const = default;
};

}  // namespace tarn
