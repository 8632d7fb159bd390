#include "tarn/parquet/arrow_io.h"

#include <algorithm>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/memory_pool.h>

#include "tarn/base/error.h"

namespace tarn {
namespace {

class Input final : public arrow::io::RandomAccessFile {
 public:
  explicit Input(std::shared_ptr<ObjectReader> reader) : reader_(std::move(reader)) {}

  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }
  arrow::Result<int64_t> GetSize() override { return reader_->size(); }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Seek(int64_t position) override {
    position_ = position;
    return {};
  }

  arrow::Result<int64_t> Read(int64_t length, void* out) override {
    length = Available(position_, length);
    reader_->ReadAt(std::exchange(position_, position_ + length), length, out);
    return length;
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t length) override {
    // Arrow's own allocator would clear a huge page for each size, which a short splice feels.
    std::shared_ptr buffer =
        Check(arrow::AllocateBuffer(Available(position_, length), arrow::system_memory_pool()));
    Check(Read(buffer->size(), buffer->mutable_data()));
    return buffer;
  }

 private:
  int64_t Available(int64_t offset, int64_t length) const {
    return std::max<int64_t>(0, std::min(length, reader_->size() - offset));
  }

  std::shared_ptr<ObjectReader> reader_;
  int64_t position_ = 0;
};

class Output final : public arrow::io::OutputStream {
 public:
  explicit Output(std::shared_ptr<ObjectWriter> writer) : writer_(std::move(writer)) {}

  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }
  arrow::Result<int64_t> Tell() const override { return position_; }

  using OutputStream::Write;
  arrow::Status Write(const void* data, int64_t length) override {
    writer_->Append({static_cast<const char*>(data), static_cast<size_t>(length)});
    position_ += length;
    return {};
  }

 private:
  std::shared_ptr<ObjectWriter> writer_;
  int64_t position_ = 0;
};

}  // namespace

void Check(const arrow::Status& status) {
  if (status.ok()) return;
  throw Error(status.IsOutOfMemory() ? ErrorKind::kUnavailable : ErrorKind::kInvalidInput, "{}",
              status.message());
}

std::shared_ptr<arrow::io::RandomAccessFile> ArrowInput(std::shared_ptr<ObjectReader> reader) {
  return std::make_shared<Input>(std::move(reader));
}

std::shared_ptr<arrow::io::OutputStream> ArrowOutput(std::shared_ptr<ObjectWriter> writer) {
  return std::make_shared<Output>(std::move(writer));
}

}  // namespace tarn
