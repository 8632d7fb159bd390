// Decides from metadata alone whether rows can match a predicate. Both questions err on the safe
// side, and a missing or impossible statistic counts as unknown.
#pragma once

#include <span>

#include "tarn/table/data_file.h"
#include "tarn/table/layout.h"
#include "tarn/table/predicate.h"

namespace tarn {

// What is known about a set of values.
struct Range {
  Value lower;  // Null where unknown. The bounds leave out NaN.
  Value upper;
  bool may_have_null = true;
  bool may_have_nan = true;
  bool may_have_value = true;  // One that is neither null nor NaN.

  // From stored bounds, which are dropped if they cannot be right.
  static Range Between(const Type& type, const std::optional<std::string>& lower,
                       const std::optional<std::string>& upper);
};

// What a file's statistics say about one of its scalar fields.
Range RangeOf(const DataFile& file, FieldId field, const Type& type);

// False only if no row of the file matches.
bool MightMatch(const Predicate& filter, const DataFile& file, const PartitionSpec& spec);

// True only if every row of the file matches.
bool MustMatch(const Predicate& filter, const DataFile& file, const PartitionSpec& spec);

// False only if no row matches in partitions whose values lie in `ranges`, one for each field.
bool MightMatch(const Predicate& filter, std::span<const Range> ranges, const PartitionSpec& spec);

}  // namespace tarn
