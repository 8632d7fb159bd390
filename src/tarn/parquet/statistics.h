// Parquet's statistics: merging them, and turning them into a table's.
#pragma once

#include <span>

#include "tarn/parquet/file_layout.h"
#include "tarn/parquet/row_group.h"
#include "tarn/table/data_file.h"

namespace parquet {
class ColumnChunkMetaData;
class EncodedStatistics;
}  // namespace parquet

namespace tarn {

// The summary of both sets of values. If either has values without bounds, so has the result.
void Merge(ValueSummary& into, const ValueSummary& other, const Leaf& leaf);

// The same for a chunk. One of only NaNs and nulls has no bounds, and takes none away.
void Merge(ValueSummary& into, const Chunk& chunk, const Leaf& leaf);

// What Merge starts from.
inline ValueSummary NoValues() { return {.nulls = 0, .all_null = true}; }

ValueSummary SummaryOf(const parquet::ColumnChunkMetaData& metadata);
parquet::EncodedStatistics Encode(const ValueSummary& summary);

// Sets the bounds of `stats`. Long strings are cut to bounds that still hold.
void SetBounds(ColumnStats& stats, const ValueSummary& summary, const Leaf& leaf);

}  // namespace tarn
