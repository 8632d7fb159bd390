#include "tarn/iceberg/bookmarks.h"

#include <nlohmann/json.hpp>

#include "tarn/base/error.h"
#include "tarn/base/text.h"

namespace tarn::iceberg {

namespace {

struct StoredBookmark {
  Bookmark bookmark;
  // The snapshot that the rows up to the offsets are in.
  std::optional<SnapshotId> snapshot;
  SequenceNumber sequence = 0;
};

Offsets ParseOffsets(const nlohmann::json& json) {
  Offsets offsets;
  for (const auto& [partition, offset] : json.items())
    offsets[ParseNumber<int32_t>(partition).value()] = offset;
  return offsets;
}

nlohmann::json OffsetsJson(const Offsets& offsets) {
  auto json = nlohmann::json::object();
  for (const auto& [partition, offset] : offsets) json[std::to_string(partition)] = offset;
  return json;
}

std::optional<StoredBookmark> ParseBookmark(const Properties& properties, const std::string& key) {
  const auto found = properties.find(key);
  if (found == properties.end()) return std::nullopt;
  return Reading("the property " + key, [&] {
    const auto json = nlohmann::json::parse(found->second);
    StoredBookmark stored{Bookmark{json.at("topic-id"), ParseOffsets(json.at("offsets")),
                                   json.at("time-ms"),
                                   ParseOffsets(json.value("starts", nlohmann::json::object()))}};
    if (json.contains("snapshot-id")) {
      stored.snapshot = json["snapshot-id"].get<SnapshotId>();
      stored.sequence = json.at("sequence-number");
    }
    return stored;
  });
}

std::string BookmarkText(const StoredBookmark& stored) {
  nlohmann::json json = {{"topic-id", stored.bookmark.incarnation},
                         {"time-ms", stored.bookmark.time_ms},
                         {"offsets", OffsetsJson(stored.bookmark.offsets)}};
  if (!stored.bookmark.starts.empty()) json["starts"] = OffsetsJson(stored.bookmark.starts);
  if (stored.snapshot)
    json.update({{"snapshot-id", *stored.snapshot}, {"sequence-number", stored.sequence}});
  return json.dump();
}

bool IsRolledBack(const TableMetadata& table, const StoredBookmark& stored) {
  if (!stored.snapshot) return false;
  for (auto id = table.Head(std::string(kMainBranch)); id != stored.snapshot;) {
    if (!id) return true;
    const Snapshot* snapshot = table.FindSnapshot(id);
    // Expiry has taken the evidence.
    if (snapshot == nullptr) return false;
    if (snapshot->sequence < stored.sequence) return true;
    id = snapshot->parent;
  }
  return false;
}

}  // namespace

std::optional<Bookmark> ReadBookmark(const TableMetadata& table, const std::string& source) {
  auto stored = ParseBookmark(table.properties, BookmarkKey(source));
  if (!stored) return std::nullopt;
  stored->bookmark.is_rolled_back = IsRolledBack(table, *stored);
  return stored->bookmark;
}

std::optional<Bookmark> BookmarkOfHead(const TableMetadata& table, const std::string& source) {
  const auto line = table.Ancestors(table.Head(std::string(kMainBranch)));
  for (const Snapshot* snapshot : line) {
    if (auto stored = ParseBookmark(snapshot->summary, BookmarkKey(source)))
      return stored->bookmark;
  }
  return line.empty() || !line.back()->parent ? std::optional(Bookmark()) : std::nullopt;
}

std::string MoveBookmark(const TableMetadata& table, const Advance& advance, Snapshot* snapshot,
                         int64_t now_ms) {
  const std::string key = BookmarkKey(advance.source);
  StoredBookmark stored;
  if (!advance.is_reset) stored = ParseBookmark(table.properties, key).value_or(stored);
  stored.bookmark = Advanced(ReadBookmark(table, advance.source), advance);
  stored.bookmark.time_ms = now_ms;
  const Snapshot* anchor = snapshot == nullptr && advance.is_reset
                               ? table.FindSnapshot(table.Head(std::string(kMainBranch)))
                               : snapshot;
  if (anchor != nullptr) {
    stored.snapshot = anchor->id;
    stored.sequence = anchor->sequence;
  }
  if (snapshot != nullptr) {
    snapshot->summary[key] = BookmarkText({stored.bookmark});
    if (IsTopic(advance.source))
      snapshot->summary[std::string(kRecordsTaken)] = std::to_string(advance.records);
  }
  return BookmarkText(stored);
}

}  // namespace tarn::iceberg
