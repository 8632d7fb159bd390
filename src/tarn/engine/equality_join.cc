#include "tarn/engine/equality_join.h"

#include <algorithm>
#include <deque>
#include <map>

#include "tarn/base/bytes.h"
#include "tarn/base/units.h"
#include "tarn/engine/spill_file.h"

namespace tarn {
namespace {

// What a key takes in a hash table, besides its own bytes.
constexpr int64_t kKeyOverhead = 80;

// Keys, each with a file's number and a position, divided by their hash.
class KeyBuckets {
 public:
  KeyBuckets(size_t count, int64_t budget)
      : buckets_(count), block_bytes_(std::max(budget / std::ssize(buckets_) / 2, kKiB)) {}

  void Add(std::string_view key, uint32_t file, int64_t position) {
    // The hash table uses the low bits.
    Bucket& bucket = buckets_[(std::hash<std::string_view>()(key) >> 32) % buckets_.size()];
    const Header header{position, file, static_cast<uint32_t>(key.size())};
    bucket.filling.append(reinterpret_cast<const char*>(&header), sizeof(header)).append(key);
    if (std::ssize(bucket.filling) >= block_bytes_) Flush(bucket);
  }

  void Finish() {
    for (Bucket& bucket : buckets_) Flush(bucket);
  }

  size_t blocks(size_t bucket) const { return buckets_[bucket].blocks.size(); }
  std::string Read(size_t bucket, size_t block) const {
    return spill_.Read(buckets_[bucket].blocks[block]);
  }

  template <typename Visit>
  static void ForEach(std::string_view block, const Visit& visit) {
    while (!block.empty()) {
      const auto header = LoadLittle<Header>(block.data());
      visit(block.substr(sizeof(Header), header.length), header.file, header.position);
      block.remove_prefix(sizeof(Header) + header.length);
    }
  }

 private:
  struct Header {
    int64_t position;
    uint32_t file;
    uint32_t length;
  };
  struct Bucket {
    std::string filling;
    std::vector<SpillFile::Extent> blocks;
  };

  void Flush(Bucket& bucket) {
    if (!bucket.filling.empty())
      bucket.blocks.push_back(spill_.Append(std::exchange(bucket.filling, {})));
  }

  SpillFile spill_;
  std::vector<Bucket> buckets_;
  int64_t block_bytes_;
};

// The delete files that have the same fields, and the data files that they apply to.
struct EqualityJoin {
  void Add(const FilePtr& file, const FilePtr& delete_file) {
    const auto [number, is_new] = numbers.try_emplace(delete_file->path, deletes.size());
    if (is_new) {
      deletes.push_back(delete_file);
      bytes += delete_file->rows * kKeyOverhead + 4 * delete_file->size;
    }
    if (data.empty() || data.back() != file) {
      data.push_back(file);
      applicable.emplace_back();
    }
    applicable.back().Add(number->second);
  }

  static void Scatter(const ReadRequest& request, std::span<const FilePtr> files,
                      KeyBuckets& buckets, const std::stop_token& stop) {
    for (uint32_t number = 0; number < files.size(); ++number) {
      TaskReader(request, {files[number]}).ForEachChunk([&](duckdb::DataChunk& rows) {
        ThrowIfStopped(stop);
        if (request.context.interrupted) throw duckdb::InterruptException();
        rows.data.back().Flatten(rows.size());
        const int64_t* positions = duckdb::FlatVector::GetData<int64_t>(rows.data.back());
        ForEachKey(rows, rows.ColumnCount() - 1, [&](size_t row, std::string_view key) {
          buckets.Add(key, number, positions[row]);
        });
      });
    }
    buckets.Finish();
  }

  void Run(const ReadRequest& scan, int64_t budget, const std::stop_token& stop) const {
    ReadRequest request{scan.engine, scan.context, scan.table, KeyColumns(scan.table, *deletes[0])};
    request.columns.push_back({hidden::kPosition, "", {TypeId::kLong}});
    const size_t count = std::min<int64_t>(1 + 2 * bytes / budget, 1024);
    KeyBuckets keys(count, budget);
    KeyBuckets rows(count, budget);
    Scatter(request, deletes, keys, stop);
    Scatter(request, data, rows, stop);

    std::vector<RowSet*> deleted;
    deleted.reserve(data.size());
    for (const FilePtr& file : data)
      deleted.push_back(&scan.equality_keys->deleted_rows[file.get()]);
    for (size_t bucket = 0; bucket < count; ++bucket) {
      // A bucket that is still too large takes several rounds.
      for (size_t next = 0; next < keys.blocks(bucket);) {
        ThrowIfStopped(stop);
        std::deque<std::string> blocks;
        std::unordered_multimap<std::string_view, uint32_t> held;
        for (int64_t used = 0;
             next < keys.blocks(bucket) && used + std::ssize(held) * kKeyOverhead < budget;
             used += std::ssize(blocks.back())) {
          KeyBuckets::ForEach(
              blocks.emplace_back(keys.Read(bucket, next++)),
              [&](std::string_view key, uint32_t file, int64_t) { held.emplace(key, file); });
        }
        for (size_t block = 0; block < rows.blocks(bucket); ++block) {
          KeyBuckets::ForEach(rows.Read(bucket, block),
                              [&](std::string_view key, uint32_t file, int64_t position) {
                                const auto [first, end] = held.equal_range(key);
                                if (std::any_of(first, end, [&](const auto& match) {
                                      return applicable[file].Contains(match.second);
                                    }))
                                  deleted[file]->Add(position);
                              });
        }
      }
    }
  }

  std::vector<FilePtr> deletes;
  std::unordered_map<std::string, int64_t> numbers;  // Of the delete files, by path.
  int64_t bytes = 0;                                 // That their keys might take in memory.
  std::vector<FilePtr> data;
  std::vector<RowSet> applicable;  // For each data file, the numbers of its delete files.
};

}  // namespace

void JoinLargeEqualityDeletes(const ReadRequest& request, std::span<const FileTask> tasks,
                              const std::stop_token& stop) {
  std::map<std::vector<FieldId>, EqualityJoin> joins;
  for (const FileTask& task : tasks) {
    for (const FilePtr& deletes : task.deletes) {
      if (deletes->content == Content::kEqualityDeletes)
        joins[deletes->equality_ids].Add(task.file, deletes);
    }
  }
  int64_t bytes = 0;
  for (const auto& [fields, join] : joins) bytes += join.bytes;
  const int64_t budget = request.engine.resources().memory / 8;
  if (bytes <= budget) return;
  for (const auto& [fields, join] : joins) join.Run(request, std::min(budget, 64 * kMiB), stop);
}

}  // namespace tarn
