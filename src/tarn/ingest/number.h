// Numbers and missing values as people write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tarn {

// `text` as `-1234.5e6`, if it is a number with `mark` before its fraction. Thousands may be
// grouped by the other mark, no-break spaces or apostrophes.
std::optional<std::string> PlainNumber(std::string_view text, char mark);

// NaN or an infinity, in any usual spelling.
bool IsNonFinite(std::string_view text);

// Whether trimmed text means "no value" in a column that does not hold text.
bool MeansMissing(std::string_view text);

}  // namespace tarn
