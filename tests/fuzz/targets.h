// What libFuzzer runs. A target may throw tarn::Error, and one that is given a file must name it.
#pragma once

#include <functional>
#include <string_view>

#include "support/memory_store.h"

namespace tarn::fuzz {

void Avro(std::string_view input);
void IcebergMetadata(std::string_view input);
void Vectors(std::string_view input);
void Parquet(std::string_view input);
void Delta(std::string_view input);
void Sql(std::string_view input);
void Payload(std::string_view input);

// Stores `bytes` as `file`, and aborts if `read` then fails without naming it.
void ReadAsFile(const std::string& file, std::string_view bytes,
                const std::function<void(const StorePtr&)>& read);

}  // namespace tarn::fuzz
