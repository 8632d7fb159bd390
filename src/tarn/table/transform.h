// The functions that derive partition and sort values from a column.
#pragma once

#include <string>

#include "tarn/table/schema.h"

namespace tarn {

struct Transform {
  enum Kind { kIdentity, kYear, kMonth, kDay, kHour, kBucket, kTruncate, kVoid, kForeign };

  Kind kind = kIdentity;
  int32_t argument = 0;      // The number of buckets, the width to truncate to.
  std::string foreign_name;  // Of a transform that Tarn does not know. It never prunes.

  // From and to the form in metadata, such as `bucket[16]`.
  static Transform Parse(std::string_view text);
  std::string Name() const;
  // As SQL spells it, such as `bucket(16, id)`.
  std::string Of(const std::string& column) const;

  bool is_temporal() const { return kind >= kYear && kind <= kHour; }
  // Whether a <= b implies Apply(a) <= Apply(b).
  bool keeps_order() const { return kind == kIdentity || kind == kTruncate || is_temporal(); }

  bool Accepts(const Type& source) const;
  Type ResultType(const Type& source) const;

  // Nothing if the result does not fit its type, or the transform is foreign.
  std::optional<Value> Apply(const Type& source, const Value& value) const;

  // A result as people read it, such as `2024-03` for a month.
  std::string Describe(const Type& source, const Value& result) const;

  bool operator==(const Transform&) const = default;
};

// The 32-bit hash that buckets are taken from.
int32_t BucketHash(const Type& type, const Value& value);

}  // namespace tarn
