#include "tarn/engine/batch_spill.h"

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <unistd.h>

#include "tarn/base/error.h"
#include "tarn/parquet/arrow_io.h"

namespace tarn {
namespace {

// Repeats `move`, a pread or pwrite of what is left, until `size` bytes have gone.
template <typename Move>
void MoveAll(int64_t size, const Move& move) {
  for (int64_t done = 0; done < size;) {
    const ssize_t count = move(done);
    if (count <= 0) {
      throw Error(ErrorKind::kUnavailable, "cannot set rows aside in a temporary file: {}",
                  std::generic_category().message(errno))
          .Hint("point TMPDIR at a folder with more room");
    }
    done += count;
  }
}

}  // namespace

BatchSpill::BatchSpill() {
  std::string path = std::filesystem::temp_directory_path() / "tarn-rows-XXXXXX";
  descriptor_ = mkstemp(path.data());
  if (descriptor_ < 0)
    throw Error(ErrorKind::kUnavailable, "cannot create {}: {}", path,
                std::generic_category().message(errno));
  unlink(path.c_str());
}

BatchSpill::~BatchSpill() { close(descriptor_); }

void BatchSpill::Add(size_t bucket, const Batch& batch) {
  schema_ = batch->schema();
  const auto bytes =
      Check(arrow::ipc::SerializeRecordBatch(*batch, arrow::ipc::IpcWriteOptions::Defaults()));
  MoveAll(bytes->size(), [&](int64_t done) {
    return pwrite(descriptor_, bytes->data() + done, bytes->size() - done, size_ + done);
  });
  buckets_[bucket].push_back({size_, bytes->size()});
  size_ += bytes->size();
}

void BatchSpill::ForEach(size_t bucket, const std::function<void(Batch)>& take) {
  const arrow::ipc::DictionaryMemo no_dictionaries;
  for (const auto& [offset, size] : buckets_[bucket]) {
    const std::shared_ptr<arrow::Buffer> bytes = Check(arrow::AllocateBuffer(size));
    MoveAll(size, [&](int64_t done) {
      return pread(descriptor_, bytes->mutable_data() + done, size - done, offset + done);
    });
    arrow::io::BufferReader reader(bytes);
    take(Check(arrow::ipc::ReadRecordBatch(schema_, &no_dictionaries,
                                           arrow::ipc::IpcReadOptions::Defaults(), &reader)));
  }
}

}  // namespace tarn
