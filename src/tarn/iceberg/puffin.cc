#include "tarn/iceberg/puffin.h"

#include <nlohmann/json.hpp>

#include "tarn/base/bytes.h"
#include "tarn/base/deflate.h"
#include "tarn/base/error.h"

namespace tarn::iceberg {
namespace {

constexpr std::string_view kFileMagic = "PFA1";
constexpr std::string_view kVectorMagic = "\xd1\xd3\x39\x64";

}  // namespace

RowSet ReadDeletionVector(ObjectStore& store, const DataFile& vector) {
  if (!vector.content_offset || vector.content_size < 12)
    throw Corrupt("a deletion vector has no offset or size");
  const std::string blob =
      store.Open(vector.path)->Read(*vector.content_offset, *vector.content_size);
  const auto body = std::string_view(blob).substr(4, blob.size() - 8);
  if (LoadBig<uint32_t>(blob.data()) != body.size() || !body.starts_with(kVectorMagic)) {
    throw Corrupt("there is no deletion vector at offset {}", *vector.content_offset);
  }
  if (LoadBig<uint32_t>(&blob[blob.size() - 4]) != Crc32(body)) {
    throw Corrupt("the deletion vector at offset {} fails its checksum", *vector.content_offset);
  }
  return RowSet::Deserialize(body.substr(kVectorMagic.size()));
}

std::vector<FilePtr> WriteDeletionVectors(ObjectStore& store, const std::string& path,
                                          std::span<const RowDeletion> deletions) {
  std::string bytes(kFileMagic);
  std::vector<DataFile> vectors;
  nlohmann::json blobs = nlohmann::json::array();
  for (const auto& [task, positions] : deletions) {
    const std::string body = std::string(kVectorMagic) + positions.Serialize();
    const std::string blob =
        BigBytes(static_cast<uint32_t>(body.size())) + body + BigBytes(Crc32(body));
    vectors.push_back({.content = Content::kPositionDeletes,
                       .path = path,
                       .format = std::string(kPuffinFormat),
                       .spec_id = task.file->spec_id,
                       .partition = task.file->partition,
                       .rows = positions.size(),
                       .referenced_file = task.file->path,
                       .content_offset = bytes.size(),
                       .content_size = blob.size()});
    blobs.push_back({{"type", "deletion-vector-v1"},
                     {"fields", {hidden::kPosition}},
                     {"snapshot-id", -1},
                     {"sequence-number", -1},
                     {"offset", bytes.size()},
                     {"length", blob.size()},
                     {"properties",
                      {{"referenced-data-file", task.file->path},
                       {"cardinality", std::to_string(positions.size())}}}});
    bytes += blob;
  }
  const std::string footer =
      nlohmann::json{{"blobs", blobs}, {"properties", {{"created-by", "Tarn"}}}}.dump();
  bytes.append(kFileMagic).append(footer).append(LittleBytes(static_cast<uint32_t>(footer.size())));
  bytes.append(LittleBytes(uint32_t{0})).append(kFileMagic);
  store.Put(path, bytes);

  std::vector<FilePtr> files;
  for (DataFile& vector : vectors) {
    vector.size = std::ssize(bytes);
    files.push_back(std::make_shared<DataFile>(std::move(vector)));
  }
  return files;
}

}  // namespace tarn::iceberg
