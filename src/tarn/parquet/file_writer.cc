#include "tarn/parquet/file_writer.h"

#include <map>
#include <utility>

#include <parquet/file_writer.h>
#include <parquet/index_location.h>
#include <parquet/metadata.h>
#include <parquet/page_index.h>
#include <parquet/size_statistics.h>
#include <parquet/statistics.h>

#include "tarn/parquet/arrow_io.h"
#include "tarn/parquet/statistics.h"

namespace tarn {
namespace {

std::map<parquet::Encoding::type, int32_t> Typed(const std::map<int, int32_t>& counts) {
  std::map<parquet::Encoding::type, int32_t> typed;
  for (const auto& [encoding, pages] : counts) {
    typed[static_cast<parquet::Encoding::type>(encoding)] = pages;
  }
  return typed;
}

// A spliced page may come with NaN as a bound, which Parquet forbids. Merging drops such bounds.
parquet::EncodedStatistics EncodeSound(const ValueSummary& summary, const Leaf& leaf) {
  if (!leaf.type.is_floating()) return Encode(summary);
  ValueSummary sound = NoValues();
  Merge(sound, summary, leaf);
  return Encode(sound);
}

struct ColumnTotals {
  int64_t size = 0;
  int64_t values = 0;
  std::optional<int64_t> nans = 0;
  ValueSummary summary = NoValues();
};

}  // namespace

struct FileWriter::State {
  const FileLayout& layout;
  DataFile file;
  std::shared_ptr<ObjectWriter> object;
  std::shared_ptr<arrow::io::OutputStream> out = ArrowOutput(object);
  std::unique_ptr<parquet::FileMetaDataBuilder> footer =
      parquet::FileMetaDataBuilder::Make(&layout.stored_schema(), layout.writer_properties());
  std::unique_ptr<parquet::PageIndexBuilder> indexes =
      parquet::PageIndexBuilder::Make(&layout.stored_schema());
  parquet::IndexLocations bloom_filters;
  std::vector<ColumnTotals> totals = std::vector<ColumnTotals>(layout.leaves().size());

  int64_t Position() const { return Check(out->Tell()); }

  void AppendChunk(int column, const Chunk& chunk, parquet::ColumnChunkMetaDataBuilder& metadata) {
    const int64_t start = Position();
    Check(out->Write(chunk.bytes));

    const Leaf& leaf = layout.leaves()[column];
    metadata.SetStatistics(EncodeSound(chunk.summary, leaf));
    const bool has_dictionary = chunk.data_offset > 0;
    metadata.Finish(chunk.values, has_dictionary ? start : 0, -1, start + chunk.data_offset,
                    chunk.bytes->size(), chunk.uncompressed_size, has_dictionary, false,
                    Typed(chunk.dictionary_encodings), Typed(chunk.data_encodings));
    if (!chunk.pages.empty()) {
      // The column index drops itself if a page with values has no bounds.
      auto* bounds = indexes->GetColumnIndexBuilder(column);
      auto* offsets = indexes->GetOffsetIndexBuilder(column);
      for (const PageEntry& page : chunk.pages) {
        bounds->AddPage(EncodeSound(page.summary, leaf), {});
        offsets->AddPage(page.offset, page.size, page.first_row);
      }
      bounds->Finish();
      offsets->Finish(start);
    }
    ColumnTotals& total = totals[column];
    total.size += chunk.bytes->size();
    total.values += chunk.values;
    total.nans = total.nans && chunk.nans ? std::optional(*total.nans + *chunk.nans) : std::nullopt;
    Merge(total.summary, chunk, leaf);
  }
};

FileWriter::FileWriter(ObjectStore& store, const FileLayout& layout, DataFile file) {
  auto object = store.Create(file.path);
  state_ = std::make_unique<State>(layout, std::move(file), std::move(object));
  Check(state_->out->Write("PAR1"));
}

FileWriter::~FileWriter() = default;

int64_t FileWriter::size() const { return state_->Position(); }

void FileWriter::Append(const RowGroup& group) {
  State& state = *state_;
  const auto ordinal = static_cast<int32_t>(state.file.split_offsets.size());
  state.file.split_offsets.push_back(size());
  state.file.rows += group.rows;
  auto* metadata = state.footer->AppendRowGroup();
  metadata->set_num_rows(group.rows);
  state.indexes->AppendRowGroup();
  int64_t uncompressed = 0;
  for (int i = 0; i < std::ssize(group.chunks); ++i) {
    state.AppendChunk(i, group.chunks[i], *metadata->NextColumnChunk());
    uncompressed += group.chunks[i].uncompressed_size;
  }
  metadata->Finish(uncompressed);
  for (int i = 0; i < std::ssize(group.chunks); ++i) {
    const std::string& filter = group.chunks[i].bloom_filter;
    if (filter.empty()) continue;
    state.bloom_filters.push_back({{ordinal, i}, {size(), static_cast<int32_t>(filter.size())}});
    Check(state.out->Write(filter));
  }
}

FilePtr FileWriter::Finish() {
  State& state = *state_;
  state.indexes->Finish();
  const auto written = state.indexes->WriteTo(state.out.get());
  state.footer->SetIndexLocations(parquet::IndexKind::kColumnIndex, written.column_index_locations);
  state.footer->SetIndexLocations(parquet::IndexKind::kOffsetIndex, written.offset_index_locations);
  state.footer->SetIndexLocations(parquet::IndexKind::kBloomFilter, state.bloom_filters);
  parquet::WriteFileMetaData(*state.footer->Finish(), state.out.get());
  state.object->Close();

  state.file.size = size();
  for (size_t i = 0; i < state.totals.size(); ++i) {
    const Leaf& leaf = state.layout.leaves()[i];
    const ColumnTotals& total = state.totals[i];
    if (!leaf.counted) continue;
    ColumnStats& stats = state.file.StatsFor(leaf.field);
    stats.size = total.size;
    if (leaf.repeated) continue;
    stats.values = total.values;
    stats.nulls = total.summary.nulls;
    if (leaf.type.is_floating()) stats.nans = total.nans;
    SetBounds(stats, total.summary, leaf);
  }
  return std::make_shared<DataFile>(std::move(state.file));
}

void RollingWriter::Append(const RowGroup& group) {
  if (group.rows == 0) return;
  if (open_ && layout_.IsFull(open_->size(), group.bytes())) {
    finished_.push_back(std::exchange(open_, nullptr)->Finish());
  }
  if (!open_) open_ = std::make_unique<FileWriter>(store_, layout_, next_file_());
  open_->Append(group);
}

std::vector<FilePtr> RollingWriter::Finish() {
  if (open_) finished_.push_back(std::exchange(open_, nullptr)->Finish());
  return std::exchange(finished_, {});
}

}  // namespace tarn
