#include "fuzz/targets.h"
#include "tarn/base/bytes.h"
#include "tarn/base/deflate.h"
#include "tarn/delta/deletion_vectors.h"
#include "tarn/iceberg/position_deletes.h"
#include "tarn/iceberg/puffin.h"

namespace tarn::fuzz {
namespace {

void Use(const RowSet& rows) {
  RowSet more;
  more.Add(7);
  more.AddAll(rows);
  int64_t seen = 0;
  more.ForEach([&](int64_t row) { seen += more.Contains(row); }, 5, 200'000);
  if (seen == 0 || RowSet::Deserialize(more.Serialize()).size() != more.size()) std::abort();
}

}  // namespace

// As a whole file, and as a bitmap with a right length and checksum, which chance would never find.
void Vectors(std::string_view input) {
  const std::string file = "/t/input.bin";
  const std::string body = "\xd1\xd3\x39\x64" + std::string(input);
  const std::string framed =
      BigBytes(static_cast<uint32_t>(body.size())) + body + BigBytes(Crc32(body));
  for (const std::string_view bytes : {input, std::string_view(framed)}) {
    const auto vector = std::make_shared<DataFile>(DataFile{.content = Content::kPositionDeletes,
                                                            .path = file,
                                                            .format = std::string(kPuffinFormat),
                                                            .rows = 3,
                                                            .content_offset = 0,
                                                            .content_size = bytes.size()});
    ReadAsFile(file, bytes, [&](const StorePtr& store) {
      Use(iceberg::PositionDeleteReader(store).Read({std::make_shared<DataFile>(), {vector}}));
    });
    ReadAsFile(file, bytes, [&](const StorePtr& store) {
      Use(Reading(file, [&] { return delta::ReadVector(*store, *vector); }));
    });
  }
  ReadAsFile(file, input, [&](const StorePtr& store) {
    Reading(file, [&] {
      return iceberg::WithMovedTargets(store->Get(file),
                                       [](const std::string& path) { return path + "2"; });
    });
  });
  test::MemoryStore nothing;
  const delta::DeletionVector inlined{"i", std::string(input), {}, std::ssize(input) * 4 / 5, 3};
  Use(delta::ReadVector(nothing, *delta::AsDeleteFile(inlined, {}, "/t")));
}

}  // namespace tarn::fuzz
