#include "tarn/engine/batch_spill.h"

#include <arrow/api.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/api.h>

#include "tarn/parquet/arrow_io.h"

namespace tarn {

SpillFile::Extent SpillBatch(SpillFile& file, const Batch& batch) {
  return file.Append(std::string_view(
      *Check(arrow::ipc::SerializeRecordBatch(*batch, arrow::ipc::IpcWriteOptions::Defaults()))));
}

Batch ReadSpilled(const SpillFile& file, SpillFile::Extent extent,
                  const std::shared_ptr<arrow::Schema>& schema) {
  const std::shared_ptr<arrow::Buffer> bytes = Check(arrow::AllocateBuffer(extent.size));
  file.Read(extent, bytes->mutable_data());
  arrow::io::BufferReader reader(bytes);
  const arrow::ipc::DictionaryMemo no_dictionaries;
  return Check(arrow::ipc::ReadRecordBatch(schema, &no_dictionaries,
                                           arrow::ipc::IpcReadOptions::Defaults(), &reader));
}

void BatchSpill::Add(size_t bucket, const Batch& batch) {
  schema_ = batch->schema();
  buckets_[bucket].push_back(SpillBatch(file_, batch));
}

void BatchSpill::ForEach(size_t bucket, const std::function<void(Batch)>& take) {
  for (const SpillFile::Extent extent : buckets_[bucket]) take(ReadSpilled(file_, extent, schema_));
}

}  // namespace tarn
