#include "tarn/parquet/splice.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <utility>

#include <arrow/io/memory.h>
#include <arrow/util/compression.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>

#include "tarn/base/bytes.h"
#include "tarn/base/error.h"
#include "tarn/parquet/arrow_io.h"
#include "tarn/parquet/page_codec.h"
#include "tarn/parquet/rle.h"
#include "tarn/parquet/statistics.h"

namespace tarn {
namespace {

// The distinct values of a column in their plain encoding, numbered in order of arrival.
class Dictionary {
 public:
  // `width` is that of a value, or 0 where each starts with its length.
  explicit Dictionary(size_t width) : width_(width) {}

  uint32_t size() const { return offsets_.size() - 1; }
  const std::string& plain() const { return plain_; }
  std::string_view operator[](uint32_t index) const {
    return {&plain_[offsets_[index]], offsets_[index + 1] - offsets_[index]};
  }

  // Enters plain values, and gives the number of each.
  void Enter(std::string_view plain, std::span<uint32_t> indices) {
    for (uint32_t& index : indices) {
      size_t length = width_;
      if (width_ == 0) length = 4 + size_t{plain.size() < 4 ? 0 : LoadLittle<uint32_t>(&plain[0])};
      if (length > plain.size()) throw Corrupt("a page ends before its values do");
      index = Intern(plain.substr(0, length));
      plain.remove_prefix(length);
    }
  }

 private:
  // Values of up to eight bytes are their own key, so comparing keys is enough for them.
  struct Slot {
    uint64_t key = 0;
    uint32_t index = UINT32_MAX;
  };

  uint64_t KeyOf(std::string_view value) const {
    if (width_ == 4) return LoadLittle<uint32_t>(&value[0]);
    if (width_ == 8) return LoadLittle<uint64_t>(&value[0]);
    return std::hash<std::string_view>()(value);
  }

  Slot& SlotFor(uint64_t key, std::string_view value) {
    for (size_t at = key * 0x9e3779b97f4a7c15U >> 32;; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.index == UINT32_MAX) return slot;
      if (slot.key == key && (width_ == 4 || width_ == 8 || (*this)[slot.index] == value))
        return slot;
    }
  }

  uint32_t Intern(std::string_view value) {
    const uint64_t key = KeyOf(value);
    Slot& slot = SlotFor(key, value);
    if (slot.index != UINT32_MAX) return slot.index;
    slot = {key, size()};
    plain_ += value;
    offsets_.push_back(plain_.size());
    if (size() * 3 > slots_.size()) {
      for (const Slot& old : std::exchange(slots_, std::vector<Slot>(slots_.size() * 4))) {
        if (old.index != UINT32_MAX) SlotFor(old.key, (*this)[old.index]) = old;
      }
    }
    return size() - 1;
  }

  size_t width_;
  std::string plain_;
  std::vector<size_t> offsets_ = {0};
  std::vector<Slot> slots_ = std::vector<Slot>(256);
};

size_t PlainWidth(const parquet::ColumnDescriptor& column) {
  if (column.physical_type() == parquet::Type::BYTE_ARRAY) return 0;
  if (column.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY) return column.type_length();
  return parquet::GetTypeByteSize(column.physical_type());
}

// Joins chunks of which at least one has a dictionary.
class DictionaryJoin {
 public:
  DictionaryJoin(const FileLayout& layout, int column)
      : leaf_(layout.leaves()[column]),
        column_(*layout.parquet_schema().Column(column)),
        codec_(layout.writer_properties()->default_column_properties().compression()),
        decompressor_(Check(arrow::util::Codec::Create(codec_))),
        dictionary_(PlainWidth(column_)) {}

  void Add(const Chunk& chunk, const StoredPages& pages) {
    remap_.clear();
    if (pages.dictionary) EnterDictionary(chunk);
    for (const StoredPage& page : pages.data) AddPage(page);
  }

  void WriteTo(ChunkBuilder& out) {
    size_t values = 0;
    for (const MergedPage& page : pages_) values += page.indices.size();
    // A dictionary that has outgrown its use gives way to plain values.
    const bool keep =
        dictionary_.plain().size() <= kMiB && dictionary_.size() * 2 <= values && values > 0;
    if (keep) {
      out.AddDictionary(dictionary_.plain(), static_cast<int32_t>(dictionary_.size()));
      FoldPages();
    }
    const int bit_width = std::max(1, static_cast<int>(std::bit_width(dictionary_.size() - 1)));
    std::string body;
    for (const MergedPage& page : pages_) {
      body.clear();
      PutLevels(page.repetitions, column_.max_repetition_level(), body);
      PutLevels(page.definitions, column_.max_definition_level(), body);
      if (keep) {
        body += static_cast<char>(bit_width);
        EncodeRle(page.indices, bit_width, body);
      } else {
        for (const uint32_t index : page.indices) body += dictionary_[index];
      }
      StoredPage header = page.header;
      header.encoding = keep ? parquet::Encoding::RLE_DICTIONARY : parquet::Encoding::PLAIN;
      out.AddUncompressed(std::move(header), body);
    }
  }

 private:
  // Bounds the pages of a column that ends up plain, since its values may be long.
  static constexpr int32_t kPageValues = 32'768;

  struct MergedPage {
    StoredPage header{.summary = NoValues()};
    std::vector<uint32_t> repetitions;
    std::vector<uint32_t> definitions;
    std::vector<uint32_t> indices;
  };

  static std::span<uint32_t> Grow(std::vector<uint32_t>& values, size_t count) {
    values.resize(values.size() + count);
    return std::span(values).last(count);
  }

  static void PutLevels(std::span<const uint32_t> levels, uint16_t max_level, std::string& body) {
    if (max_level == 0) return;
    std::string encoded;
    EncodeRle(levels, std::bit_width(max_level), encoded);
    body += LittleBytes(static_cast<uint32_t>(encoded.size())) + encoded;
  }

  static std::span<uint32_t> TakeLevels(std::string_view& body, uint16_t max_level, size_t count,
                                        std::vector<uint32_t>& levels) {
    if (max_level == 0) return {};
    const size_t size = body.size() < 4 ? 0 : LoadLittle<uint32_t>(&body[0]);
    if (4 + size > body.size()) throw Corrupt("a page ends before its levels do");
    const auto taken = Grow(levels, count);
    DecodeRle(body.substr(4, size), std::bit_width(max_level), taken);
    body.remove_prefix(4 + size);
    return taken;
  }

  // Indices are short, and each page boundary takes a scan off its fast path.
  void FoldPages() {
    MergedPage all;
    for (const MergedPage& page : std::exchange(pages_, {})) {
      for (const auto part :
           {&MergedPage::repetitions, &MergedPage::definitions, &MergedPage::indices})
        (all.*part).insert((all.*part).end(), (page.*part).begin(), (page.*part).end());
      all.header.values += page.header.values;
      all.header.rows += page.header.rows;
      Merge(all.header.summary, page.header.summary, leaf_);
    }
    pages_.push_back(std::move(all));
  }

  // A page reader does not tell the expanded size of a dictionary page, so it expands this one.
  void EnterDictionary(const Chunk& chunk) {
    const auto reader = parquet::PageReader::Open(
        std::make_shared<arrow::io::BufferReader>(chunk.bytes), chunk.values, codec_,
        parquet::default_reader_properties(), column_);
    const auto page = reader->NextPage();
    const int32_t entries = page->type() == parquet::PageType::DICTIONARY_PAGE
                                ? static_cast<parquet::DictionaryPage&>(*page).num_values()
                                : -1;
    if (entries < 0 || entries > page->size()) throw Corrupt("a dictionary page is damaged");
    dictionary_.Enter(std::string_view(*page->buffer()), Grow(remap_, entries));
  }

  std::string_view Expand(const StoredPage& page) {
    if (!decompressor_) return std::string_view(*page.bytes);
    expanded_.resize(page.uncompressed_size);
    expanded_.resize(Check(
        decompressor_->Decompress(page.bytes->size(), page.bytes->data(), std::ssize(expanded_),
                                  reinterpret_cast<uint8_t*>(expanded_.data()))));
    return expanded_;
  }

  void AddPage(const StoredPage& page) {
    if (pages_.empty() || pages_.back().header.values >= kPageValues) pages_.emplace_back();
    MergedPage& merged = pages_.back();
    std::string_view body = Expand(page);
    const uint16_t defined = column_.max_definition_level();
    TakeLevels(body, column_.max_repetition_level(), page.values, merged.repetitions);
    const auto levels = TakeLevels(body, defined, page.values, merged.definitions);
    const auto indices =
        Grow(merged.indices, defined == 0 ? page.values : std::ranges::count(levels, defined));
    if (!page.uses_dictionary()) {
      dictionary_.Enter(body, indices);
    } else if (!indices.empty()) {
      if (body.empty()) throw Corrupt("a page ends before its values do");
      DecodeRle(body.substr(1), body[0], indices);
      for (uint32_t& index : indices) {
        if (index >= remap_.size()) throw Corrupt("a page points outside its dictionary");
        index = remap_[index];
      }
    }
    merged.header.values += page.values;
    merged.header.rows += page.rows;
    Merge(merged.header.summary,
          ValueSummary{page.summary.bounds, page.values - std::ssize(indices), indices.empty()},
          leaf_);
  }

  const Leaf& leaf_;
  const parquet::ColumnDescriptor& column_;
  arrow::Compression::type codec_;
  std::unique_ptr<arrow::util::Codec> decompressor_;  // Null for uncompressed pages.
  Dictionary dictionary_;
  std::vector<uint32_t> remap_;  // From the current input's indices to the merged ones.
  std::string expanded_;
  std::deque<MergedPage> pages_;
};

std::optional<Chunk> JoinColumn(const FileLayout& layout, int column,
                                std::span<const RowGroup> inputs) {
  std::vector<StoredPages> split;
  bool any_dictionary = false;
  bool any_other = false;  // An encoding that is neither plain nor by dictionary.
  ValueSummary summary = NoValues();
  std::optional<int64_t> nans = 0;
  for (const RowGroup& input : inputs) {
    const Chunk& chunk = input.chunks[column];
    auto pages = SplitPages(chunk, input.rows, *layout.parquet_schema().Column(column));
    if (!pages) return std::nullopt;
    for (const StoredPage& page : pages->data) {
      any_dictionary |= page.uses_dictionary();
      any_other |= !page.uses_dictionary() && page.encoding != parquet::Encoding::PLAIN;
    }
    split.push_back(*std::move(pages));
    Merge(summary, chunk, layout.leaves()[column]);
    nans = nans && chunk.nans ? std::optional(*nans + *chunk.nans) : std::nullopt;
  }
  if (any_dictionary && any_other) return std::nullopt;

  ChunkBuilder out(layout, column);
  if (any_dictionary) {
    DictionaryJoin join(layout, column);
    for (size_t i = 0; i < inputs.size(); ++i) join.Add(inputs[i].chunks[column], split[i]);
    join.WriteTo(out);
  } else {
    for (const StoredPages& pages : split) {
      for (const StoredPage& page : pages.data) out.AddStored(page);
    }
  }
  Chunk chunk = out.Finish();
  chunk.summary = std::move(summary);
  chunk.nans = nans;
  return chunk;
}

}  // namespace

std::optional<RowGroup> JoinRowGroups(const FileLayout& layout, std::span<const RowGroup> inputs) {
  RowGroup joined;
  for (const RowGroup& input : inputs) joined.rows += input.rows;
  for (int column = 0; column < std::ssize(layout.leaves()); ++column) {
    auto chunk = JoinColumn(layout, column, inputs);
    if (!chunk) return std::nullopt;
    joined.chunks.push_back(*std::move(chunk));
  }
  return joined;
}

}  // namespace tarn
