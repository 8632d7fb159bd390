#include "tarn/parquet/statistics.h"

#include <utility>

#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include "tarn/base/text.h"
#include "tarn/table/value_codec.h"

namespace tarn {
namespace {

// Parquet's plain encoding is Iceberg's, but for decimals that it stores as integers.
Value Decode(const Leaf& leaf, const std::string& bytes) {
  if (leaf.type.id != TypeId::kDecimal || leaf.type.width > 18) return FromBytes(leaf.type, bytes);
  const Value number = FromBytes({TypeId::kLong}, bytes);
  return number.is_null() ? number : Value(Int128{number.as<int64_t>()});
}

// The least string of at most `length` letters or bytes that is not below `value`.
std::optional<std::string> UpperBound(const std::string& value, size_t length, bool is_text) {
  std::string bound(is_text ? FirstCodePoints(value, length) : value.substr(0, length));
  if (bound.size() == value.size()) return bound;
  while (!bound.empty()) {
    const auto last = static_cast<uint8_t>(bound.back());
    // In text, only a last byte that does not carry over is raised, so it stays valid UTF-8.
    if (is_text ? last != 0x7f && last != 0xbf : last != 0xff) {
      ++bound.back();
      return bound;
    }
    while (is_text && bound.size() > 1 && IsUtf8Continuation(bound.back())) bound.pop_back();
    bound.pop_back();
  }
  return std::nullopt;
}

}  // namespace

void Merge(ValueSummary& into, const ValueSummary& other, const Leaf& leaf) {
  into.nulls = into.nulls && other.nulls ? std::optional(*into.nulls + *other.nulls) : std::nullopt;
  if (other.all_null) return;
  if (std::exchange(into.all_null, false) || !other.bounds) {
    into.bounds = other.bounds;
  } else if (into.bounds) {
    auto& [lower, upper] = *into.bounds;
    if (Compare(Decode(leaf, other.bounds->first), Decode(leaf, lower)) < 0)
      lower = other.bounds->first;
    if (Compare(Decode(leaf, other.bounds->second), Decode(leaf, upper)) > 0)
      upper = other.bounds->second;
  }
  if (into.bounds &&
      (Decode(leaf, other.bounds->first).is_nan() || Decode(leaf, other.bounds->second).is_nan())) {
    into.bounds.reset();
  }
}

void Merge(ValueSummary& into, const Chunk& chunk, const Leaf& leaf) {
  ValueSummary summary = chunk.summary;
  if (summary.nulls && chunk.nans && *summary.nulls + *chunk.nans == chunk.values)
    summary.all_null = true;
  Merge(into, summary, leaf);
}

ValueSummary SummaryOf(const parquet::ColumnChunkMetaData& metadata) {
  ValueSummary summary;
  // Null where the writer is known to have got statistics wrong.
  const auto stats = metadata.is_stats_set() ? metadata.encoded_statistics() : nullptr;
  if (!stats) return summary;
  if (stats->has_null_count) summary.nulls = stats->null_count;
  summary.all_null = summary.nulls == metadata.num_values();
  if (stats->has_min && stats->has_max) summary.bounds = {stats->min(), stats->max()};
  return summary;
}

parquet::EncodedStatistics Encode(const ValueSummary& summary) {
  parquet::EncodedStatistics encoded;
  if (summary.bounds) encoded.set_min(summary.bounds->first).set_max(summary.bounds->second);
  if (summary.nulls) encoded.set_null_count(*summary.nulls);
  encoded.all_null_value = summary.all_null;
  return encoded;
}

void SetBounds(ColumnStats& stats, const ValueSummary& summary, const Leaf& leaf) {
  if (!summary.bounds || leaf.bound_length == 0) return;
  const Value lower = Decode(leaf, summary.bounds->first);
  const Value upper = Decode(leaf, summary.bounds->second);
  if (lower.is_null() || upper.is_null()) return;
  stats.lower = ToBytes(leaf.type, lower);
  stats.upper = ToBytes(leaf.type, upper);
  const bool is_text = leaf.type.id == TypeId::kString;
  if (is_text || leaf.type.id == TypeId::kBinary) {
    stats.lower->resize(is_text ? FirstCodePoints(*stats.lower, leaf.bound_length).size()
                                : std::min(stats.lower->size(), leaf.bound_length));
    stats.upper = UpperBound(*stats.upper, leaf.bound_length, is_text);
  }
}

}  // namespace tarn
