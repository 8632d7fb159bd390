// Arrow's streams over ObjectStore, and its statuses as exceptions.
#pragma once

#include <memory>

#include <arrow/io/interfaces.h>
#include <arrow/result.h>

#include "tarn/storage/object_store.h"

namespace tarn {

void Check(const arrow::Status& status);

template <typename T>
T Check(arrow::Result<T> result) {
  Check(result.status());
  return std::move(result).ValueUnsafe();
}

// Failures of the store pass through Arrow as the exceptions that they are.
std::shared_ptr<arrow::io::RandomAccessFile> ArrowInput(std::shared_ptr<ObjectReader> reader);

// Closing the stream does not close `writer`, so that Arrow's destructors cannot make a
// half-written file durable.
std::shared_ptr<arrow::io::OutputStream> ArrowOutput(std::shared_ptr<ObjectWriter> writer);

}  // namespace tarn
