#include "tarn/base/setting.h"

#include <cstdlib>
#include <fstream>

#include "tarn/base/error.h"
#include "tarn/base/text.h"

namespace tarn {

std::string Setting::Resolve() const {
  if (kind == kLiteral) return text;
  if (kind == kVariable) {
    if (const char* value = std::getenv(text.c_str())) return value;
    throw Error(ErrorKind::kUnavailable, "the variable {} is not set", text)
        .Hint("set it for the process that connects");
  }
  std::ifstream file(text);
  if (!file) throw Error(ErrorKind::kUnavailable, "cannot read the file {}", text);
  return std::string(Trim(std::string(std::istreambuf_iterator<char>(file), {})));
}

}  // namespace tarn
