#include "tarn/parquet/splice.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "tarn/base/bytes.h"
#include "tarn/base/error.h"
#include "tarn/parquet/levels.h"
#include "tarn/parquet/page_expander.h"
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

  // From now on it only collects values, and does not look for equal ones.
  void GiveUp() { is_given_up_ = true; }
  bool is_given_up() const { return is_given_up_; }

  // Enters plain values, and gives the number of each.
  void Enter(std::string_view plain, std::span<uint32_t> indices) {
    if (width_ == 4 && !is_given_up_) return EnterNumbers<uint32_t>(plain, indices);
    if (width_ == 8 && !is_given_up_) return EnterNumbers<uint64_t>(plain, indices);
    const std::string_view all = plain;
    for (uint32_t& index : indices) {
      size_t length = width_;
      if (width_ == 0) length = 4 + size_t{plain.size() < 4 ? 0 : LoadLittle<uint32_t>(&plain[0])};
      if (length > plain.size()) throw Corrupt("a page ends before its values do");
      index = is_given_up_ ? size() : Intern(plain.substr(0, length));
      if (is_given_up_) offsets_.push_back(offsets_.back() + length);
      plain.remove_prefix(length);
    }
    if (is_given_up_) plain_ += all.substr(0, all.size() - plain.size());
  }

  void AppendPlain(std::span<const uint32_t> indices, std::string& out) const {
    // A dictionary of values that are all different lists them in their order.
    for (size_t first = 0, end = 0; first < indices.size(); first = end) {
      for (end = first + 1; end < indices.size() && indices[end] == indices[end - 1] + 1;) ++end;
      const size_t start = offsets_[indices[first]];
      out.append(&plain_[start], offsets_[indices[end - 1] + 1] - start);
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

  static size_t PlaceOf(uint64_t key) { return key * 0x9e3779b97f4a7c15U >> 32; }

  Slot& SlotFor(uint64_t key, std::string_view value) {
    for (size_t at = PlaceOf(key);; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.index == UINT32_MAX) return slot;
      if (slot.key == key && (width_ == 4 || width_ == 8 || (*this)[slot.index] == value))
        return slot;
    }
  }

  // Most values are known, and lie in the first slot that is tried.
  template <typename Number>
  void EnterNumbers(std::string_view plain, std::span<uint32_t> indices) {
    if (indices.size() > plain.size() / sizeof(Number))
      throw Corrupt("a page ends before its values do");
    for (uint32_t& index : indices) {
      const uint64_t key = LoadLittle<Number>(&plain[0]);
      const Slot& slot = slots_[PlaceOf(key) & (slots_.size() - 1)];
      index = slot.key == key && slot.index != UINT32_MAX ? slot.index
                                                          : Intern(plain.substr(0, sizeof(Number)));
      plain.remove_prefix(sizeof(Number));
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
  bool is_given_up_ = false;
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
  // `rows` is about how many values there will be.
  DictionaryJoin(const FileLayout& layout, int column, int64_t rows)
      : leaf_(layout.leaves()[column]),
        column_(*layout.parquet_schema().Column(column)),
        expander_(layout.writer_properties()->default_column_properties().compression()),
        dictionary_(PlainWidth(column_)),
        repetitions_(column_.max_repetition_level()),
        definitions_(column_.max_definition_level()) {
    indices_.reserve(rows);
  }

  void Add(const Chunk& chunk, const StoredPages& pages) {
    remap_.clear();
    if (const auto& page = pages.dictionary) {
      const std::string_view plain = expander_.Dictionary(*page, chunk, column_);
      if (page->values < 0 || page->values > std::ssize(plain))
        throw Corrupt("a dictionary page is damaged");
      dictionary_.Enter(plain, Grow(remap_, page->values));
    }
    for (const StoredPage& page : pages.data) AddPage(page);
    // Most writers try a dictionary on every column of a small file.
    if (dictionary_.size() > kMostDistinct && !IsWorthKeeping()) dictionary_.GiveUp();
  }

  void WriteTo(ChunkBuilder& out) {
    // A dictionary that has outgrown its use gives way to plain values.
    const bool keep = IsWorthKeeping();
    if (keep) {
      out.AddDictionary(dictionary_.plain(), static_cast<int32_t>(dictionary_.size()));
      // Indices are short, and each page boundary takes a scan off its fast path.
      MergedPage all;
      for (const MergedPage& page : pages_) Extend(all, page.header, page.indices);
      pages_ = {all};
    }
    const int bit_width = std::max(1, static_cast<int>(std::bit_width(dictionary_.size() - 1)));
    std::string body;
    size_t first_level = 0;
    for (std::span<const uint32_t> rest = indices_; MergedPage& page : pages_) {
      body.clear();
      repetitions_.Put(first_level, page.header.values, body);
      definitions_.Put(first_level, page.header.values, body);
      if (keep) {
        body += static_cast<char>(bit_width);
        EncodeRle(rest.first(page.indices), bit_width, body);
      } else {
        dictionary_.AppendPlain(rest.first(page.indices), body);
      }
      first_level += page.header.values;
      rest = rest.subspan(page.indices);
      page.header.encoding = keep ? parquet::Encoding::RLE_DICTIONARY : parquet::Encoding::PLAIN;
      out.AddUncompressed(std::move(page.header), body);
    }
  }

 private:
  // Bounds the pages of a column that ends up plain, since its values may be long.
  static constexpr int32_t kPageValues = 32'768;
  static constexpr uint32_t kMostDistinct = 16'384;  // That Tarn's own writer gives a dictionary.

  struct MergedPage {
    StoredPage header{.summary = NoValues()};
    size_t indices = 0;
  };

  bool IsWorthKeeping() const {
    return !dictionary_.is_given_up() && dictionary_.plain().size() <= kMiB &&
           dictionary_.size() * 2 <= indices_.size() && !indices_.empty();
  }

  static std::span<uint32_t> Grow(std::vector<uint32_t>& values, size_t count) {
    values.resize(values.size() + count);
    return std::span(values).last(count);
  }

  void Extend(MergedPage& merged, const StoredPage& page, size_t indices) const {
    merged.header.values += page.values;
    merged.header.rows += page.rows;
    merged.indices += indices;
    Merge(merged.header.summary,
          ValueSummary{page.summary.bounds, page.values - static_cast<int64_t>(indices),
                       indices == 0},
          leaf_);
  }

  void AddPage(const StoredPage& page) {
    std::string_view body = expander_.Data(page);
    repetitions_.Take(body, page.values);
    const auto indices = Grow(indices_, definitions_.Take(body, page.values));
    if (!page.uses_dictionary()) {
      dictionary_.Enter(body, indices);
    } else if (!indices.empty()) {
      if (body.empty()) throw Corrupt("a page ends before its values do");
      DecodeRle(body.substr(1), body[0], indices);
      const std::span<const uint32_t> remap = remap_;
      for (uint32_t& index : indices) {
        if (index >= remap.size()) throw Corrupt("a page points outside its dictionary");
        index = remap[index];
      }
    }
    if (pages_.empty() || pages_.back().header.values >= kPageValues) pages_.emplace_back();
    Extend(pages_.back(), page, indices.size());
  }

  const Leaf& leaf_;
  const parquet::ColumnDescriptor& column_;
  PageExpander expander_;
  Dictionary dictionary_;
  std::vector<uint32_t> remap_;  // From the current input's indices to the merged ones.
  Levels repetitions_;
  Levels definitions_;
  std::vector<uint32_t> indices_;
  std::vector<MergedPage> pages_;
};

std::optional<Chunk> JoinColumn(const FileLayout& layout, int column,
                                std::span<const RowGroup> inputs, int64_t rows) {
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
    DictionaryJoin join(layout, column, rows);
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
    auto chunk = JoinColumn(layout, column, inputs, joined.rows);
    if (!chunk) return std::nullopt;
    joined.chunks.push_back(*std::move(chunk));
  }
  return joined;
}

}  // namespace tarn
