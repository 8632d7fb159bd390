// Identifiers, and the randomness that new ones come from. Thread-safe.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tarn {

using FieldId = int32_t;
using SnapshotId = int64_t;
using SequenceNumber = int64_t;

// Uniform over the positive 64-bit integers.
int64_t RandomPositive();

// A version 4 UUID in its usual text form.
std::string NewUuid();

// The text form of a UUID's 16 bytes.
std::string FormatUuid(std::string_view bytes);

}  // namespace tarn
