#include "tarn/iceberg/puffin.h"

#include <nlohmann/json.hpp>

#include "tarn/base/bytes.h"
#include "tarn/base/deflate.h"
#include "tarn/base/error.h"
#include "tarn/iceberg/schema_json.h"

namespace tarn::iceberg {
namespace {

constexpr std::string_view kFileMagic = "PFA1";
constexpr std::string_view kVectorMagic = "\xd1\xd3\x39\x64";

void AppendFooter(std::string& bytes, const nlohmann::json& contents) {
  const std::string footer = contents.dump();
  bytes.append(kFileMagic).append(footer).append(LittleBytes(static_cast<uint32_t>(footer.size())));
  bytes.append(LittleBytes(uint32_t{0})).append(kFileMagic);
}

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
  AppendFooter(bytes, {{"blobs", blobs}, {"properties", {{"created-by", "Tarn"}}}});
  store.Put(path, bytes);

  std::vector<FilePtr> files;
  for (DataFile& vector : vectors) {
    vector.size = std::ssize(bytes);
    files.push_back(std::make_shared<DataFile>(std::move(vector)));
  }
  return files;
}

std::string WithMovedTargets(std::string bytes, const PathMap& move) {
  constexpr size_t kTail = 12;  // The footer's length, the flags and the magic.
  if (bytes.size() < kTail + 8 || !bytes.starts_with(kFileMagic) || !bytes.ends_with(kFileMagic))
    return bytes;
  const size_t end = bytes.size() - kTail;
  const size_t length = LoadLittle<uint32_t>(&bytes[end]);
  if (length > end - 8) throw Corrupt("the Puffin footer is longer than the file");
  if (LoadLittle<uint32_t>(&bytes[end + 4]) != 0)
    throw Unsupported("a compressed Puffin footer is not supported");
  Json footer = ParseJson(std::string_view(bytes).substr(end - length, length));
  for (Json& blob : footer["blobs"]) {
    if (const Json::json_pointer target("/properties/referenced-data-file"); blob.contains(target))
      blob[target] = move(blob[target]);
  }
  bytes.resize(end - length - kFileMagic.size());
  AppendFooter(bytes, footer);
  return bytes;
}

}  // namespace tarn::iceberg
