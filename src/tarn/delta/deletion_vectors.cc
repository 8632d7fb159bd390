#include "tarn/delta/deletion_vectors.h"

#include "tarn/base/bytes.h"
#include "tarn/base/deflate.h"
#include "tarn/base/error.h"
#include "tarn/base/text.h"

namespace tarn::delta {
namespace {

constexpr std::string_view kZ85 =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
constexpr uint32_t kPortableMagic = 1'681'511'377;
constexpr size_t kUuidInZ85 = 20;
constexpr size_t kUuidAsText = 36;
constexpr std::string_view kVectorExtension = ".bin";
constexpr int64_t kFraming = 8;  // The length before a vector, and the checksum after it.

std::string UuidToZ85(std::string uuid) {
  std::erase(uuid, '-');
  const std::string bytes = FromHex(uuid).value();
  std::string text;
  for (size_t i = 0; i < bytes.size(); i += 4) {
    const auto word = LoadBig<uint32_t>(&bytes[i]);
    for (uint32_t unit = 85 * 85 * 85 * 85; unit > 0; unit /= 85) text += kZ85[word / unit % 85];
  }
  return text;
}

std::string FromZ85(std::string_view text) {
  if (text.size() % 5 != 0 || text.find_first_not_of(kZ85) != std::string_view::npos)
    throw Corrupt("a deletion vector is not in Z85");
  std::string bytes;
  for (size_t i = 0; i < text.size(); i += 5) {
    uint32_t word = 0;
    for (const char digit : text.substr(i, 5))
      word = word * 85 + static_cast<uint32_t>(kZ85.find(digit));
    bytes += BigBytes(word);
  }
  return bytes;
}

std::string VectorPath(const DeletionVector& vector, const std::string& location) {
  if (vector.storage == "i") return std::string(kInlinePrefix) + vector.place;
  if (vector.storage == "p") return LocationOf(vector.place, location);
  if (vector.storage != "u" || vector.place.size() < kUuidInZ85)
    throw Corrupt("a deletion vector has the storage \"{}\" and the place \"{}\"", vector.storage,
                  vector.place);
  const std::string prefix = vector.place.substr(0, vector.place.size() - kUuidInZ85);
  return fmt::format("{}/{}{}deletion_vector_{}{}", location, prefix, prefix.empty() ? "" : "/",
                     FormatUuid(FromZ85(vector.place.substr(prefix.size()))), kVectorExtension);
}

}  // namespace

FilePtr AsDeleteFile(const DeletionVector& vector, const DataFile& data,
                     const std::string& location) {
  // Without an offset it follows the file's version byte.
  const int64_t offset = vector.offset.value_or(1);
  return std::make_shared<const DataFile>(DataFile{.content = Content::kPositionDeletes,
                                                   .path = VectorPath(vector, location),
                                                   .format = std::string(kDeltaVectorFormat),
                                                   .spec_id = data.spec_id,
                                                   .partition = data.partition,
                                                   .rows = vector.cardinality,
                                                   .size = offset + vector.size + kFraming,
                                                   .referenced_file = data.path,
                                                   .content_offset = offset,
                                                   .content_size = vector.size + kFraming,
                                                   .target_rows = data.rows,
                                                   .added_by = data.added_by});
}

DeletionVector AsDescriptor(const DataFile& vector) {
  const size_t start = vector.path.size() - kVectorExtension.size() - kUuidAsText;
  return {"u", UuidToZ85(vector.path.substr(start, kUuidAsText)), vector.content_offset,
          *vector.content_size - kFraming, vector.rows};
}

RowSet ReadVector(ObjectStore& store, const DataFile& vector) {
  const int64_t size = *vector.content_size - kFraming;
  if (size < 4) throw Corrupt("a deletion vector has {} bytes", size);
  std::string body;
  if (vector.is_inline()) {
    body = FromZ85(vector.path.substr(kInlinePrefix.size())).substr(0, size);
  } else {
    const std::string framed =
        store.Open(vector.path)->Read(*vector.content_offset, *vector.content_size);
    body = framed.substr(4, size);
    if (LoadBig<uint32_t>(framed.data()) != size ||
        LoadBig<uint32_t>(&framed[4 + size]) != Crc32(body))
      throw Corrupt("the deletion vector at offset {} fails its checksum", *vector.content_offset);
  }
  if (body.size() < 4 || LoadLittle<uint32_t>(body.data()) != kPortableMagic)
    throw Corrupt("a deletion vector is not in the portable format");
  RowSet positions = RowSet::Deserialize(std::string_view(body).substr(4));
  if (positions.size() != vector.rows)
    throw Corrupt("a deletion vector has {} rows, but the table records {}", positions.size(),
                  vector.rows);
  return positions;
}

std::vector<FilePtr> WriteVectors(ObjectStore& store, const std::string& location,
                                  std::span<const RowDeletion> deletions) {
  const std::string place = UuidToZ85(NewUuid());
  std::string bytes = "\x01";
  std::vector<FilePtr> vectors;
  for (const auto& [task, positions] : deletions) {
    const std::string body = LittleBytes(kPortableMagic) + positions.Serialize();
    vectors.push_back(AsDeleteFile(
        {"u", place, std::ssize(bytes), std::ssize(body), positions.size()}, *task.file, location));
    bytes.append(BigBytes(static_cast<uint32_t>(body.size())))
        .append(body)
        .append(BigBytes(Crc32(body)));
  }
  store.Put(vectors.at(0)->path, bytes);
  return vectors;
}

}  // namespace tarn::delta
