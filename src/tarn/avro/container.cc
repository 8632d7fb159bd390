#include "tarn/avro/container.h"

#include <arrow/util/compression.h>

#include "tarn/base/deflate.h"
#include "tarn/base/error.h"
#include "tarn/base/ids.h"
#include "tarn/base/units.h"

namespace tarn::avro {
namespace {

constexpr std::string_view kMagic = "Obj\x01";
constexpr size_t kSyncSize = 16;

template <typename T>
T Checked(arrow::Result<T> result) {
  if (!result.ok()) throw Corrupt("an Avro block is damaged: {}", result.status().message());
  return std::move(result).ValueUnsafe();
}

const uint8_t* Unsigned(std::string_view bytes) {
  return reinterpret_cast<const uint8_t*>(std::to_address(bytes.begin()));
}

// The data starts with its expanded length, and is followed by the checksum of what it expands to.
std::string Unsnap(std::string_view block) {
  if (block.size() < 5) throw Corrupt("an Avro block is cut short");
  int64_t size = 0;
  for (int i = 0; i < 5; ++i) {
    size |= int64_t{block[i] & 0x7f} << 7 * i;
    if ((block[i] & 0x80) == 0) break;
  }
  // No three bytes of Snappy stand for more than 64.
  if (size > std::min(kGiB, 22 * std::ssize(block))) throw Corrupt("an Avro block is damaged");
  std::string plain(size, '\0');
  Checked(Checked(arrow::util::Codec::Create(arrow::Compression::SNAPPY))
              ->Decompress(std::ssize(block) - 4, Unsigned(block), std::ssize(plain),
                           reinterpret_cast<uint8_t*>(plain.data())));
  if (Crc32(plain) != LoadBig<uint32_t>(&block[block.size() - 4])) {
    throw Corrupt("an Avro block fails its checksum");
  }
  return plain;
}

std::string Unzstd(std::string_view block) {
  const auto stream =
      Checked(Checked(arrow::util::Codec::Create(arrow::Compression::ZSTD))->MakeDecompressor());
  std::string plain;
  while (!stream->IsFinished()) {
    const size_t start = plain.size();
    plain.resize(start + 256 * kKiB);
    const auto step = Checked(stream->Decompress(std::ssize(block), Unsigned(block), 256 * kKiB,
                                                 reinterpret_cast<uint8_t*>(&plain[start])));
    plain.resize(start + step.bytes_written);
    block.remove_prefix(step.bytes_read);
    if (step.bytes_read + step.bytes_written == 0 || std::ssize(plain) > kGiB) {
      throw Corrupt("an Avro block is damaged");
    }
  }
  return plain;
}

std::string Expand(std::string_view codec, std::string_view block) {
  if (codec == "null") return std::string(block);
  if (codec == "deflate") return Inflate(block);
  if (codec == "snappy") return Unsnap(block);
  if (codec == "zstandard") return Unzstd(block);
  throw Unsupported("the Avro codec \"{}\" is not supported", codec);
}

}  // namespace

ContainerReader::ContainerReader(std::string_view file) : blocks_(file) {
  if (!file.starts_with(kMagic)) throw Corrupt("this is not an Avro file");
  blocks_.Fixed(kMagic.size());
  blocks_.Blocks([&] {
    const std::string key(blocks_.Bytes());
    header_[key] = blocks_.Bytes();
  });
  sync_ = blocks_.Fixed(kSyncSize);
  header_.try_emplace("avro.codec", "null");
  schema_ = ParseSchema(header_["avro.schema"]);
}

void ContainerReader::ForEach(const std::function<void(Decoder&, const Node&)>& read) const {
  for (Decoder blocks = blocks_; !blocks.done();) {
    const int64_t count = blocks.Long();
    const std::string block = Expand(header_.at("avro.codec"), blocks.Bytes());
    if (blocks.Fixed(kSyncSize) != sync_ || count > std::ssize(block)) {
      throw Corrupt("an Avro block is damaged");
    }
    Decoder records(block);
    for (int64_t i = 0; i < count; ++i) read(records, *schema_);
    if (!records.done()) throw Corrupt("an Avro block holds more than its records");
  }
}

ContainerWriter::ContainerWriter(std::string schema, Header header)
    : sync_(LittleBytes(RandomPositive()) + LittleBytes(RandomPositive())) {
  header["avro.schema"] = std::move(schema);
  header["avro.codec"] = "deflate";
  file_.Fixed(kMagic);
  file_.Array(header, [&](const auto& entry) {
    file_.Bytes(entry.first);
    file_.Bytes(entry.second);
  });
  file_.Fixed(sync_);
}

Encoder& ContainerWriter::NextRecord() {
  if (block_.bytes().size() >= 256 * kKiB) EndBlock();
  ++records_;
  return block_;
}

void ContainerWriter::EndBlock() {
  if (records_ == 0) return;
  file_.Long(records_);
  file_.Bytes(Deflate(block_.bytes()));
  file_.Fixed(sync_);
  block_.Clear();
  records_ = 0;
}

const std::string& ContainerWriter::Finish() {
  EndBlock();
  return file_.bytes();
}

}  // namespace tarn::avro
