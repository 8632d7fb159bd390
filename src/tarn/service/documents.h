#pragma once

// YAML files that declare things, each document with `apiVersion`, `kind`, `name` and `spec`.

#include <map>
#include <string>
#include <vector>

#include "tarn/base/error.h"

namespace tarn {

struct Declaration {
  // Adds the file, and the line of the first field that the error quotes.
  Error Blame(const Error& error) const;

  std::string kind;
  std::string name;
  std::string spec;  // JSON as the API takes it: scalars are text, and fields start in upper case.
  std::string file;
  int line = 0;
  std::map<std::string, int> lines;  // Of its keys, at any depth.
};

// `-` is standard input. Throws, with the line, on what is not such YAML.
std::vector<Declaration> ReadDeclarations(const std::string& file);

}  // namespace tarn
