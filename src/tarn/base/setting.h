// A value, or where the process that needs it finds it. So a secret need not be stored.
#pragma once

#include <string>

namespace tarn {

struct Setting {
  enum Kind { kLiteral, kVariable, kFile };
  std::string Resolve() const;

  Kind kind = kLiteral;
  std::string text;
};

}  // namespace tarn
