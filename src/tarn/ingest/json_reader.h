// Reads an array of objects, or objects one after another as in JSON Lines.
#pragma once

#include <memory>

#include "tarn/ingest/record.h"
#include "tarn/ingest/text_input.h"

namespace tarn {

// Keeps the reference to `input`. `path` is for messages.
std::unique_ptr<RecordReader> OpenJson(TextInput& input, std::string path);

}  // namespace tarn
