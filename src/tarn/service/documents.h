#pragma once

// YAML files that declare things, each document with `apiVersion`, `kind`, `name` and `spec`.

#include <map>
#include <span>
#include <string>
#include <vector>

#include "tarn/base/problems.h"

namespace tarn {

struct Declaration {
  // Adds the file, and the line of the first field that the error quotes.
  Error Blame(const Error& error) const;
  // The same for a path such as `Spec.Columns[1].Type`, which goes into the message.
  Problem Blame(const Problem& problem) const;

  std::string kind;
  std::string name;
  std::string spec;  // JSON as the API takes it: scalars are text, and fields start in upper case.
  std::string file;
  int line = 0;
  std::map<std::string, int> lines;  // Of its keys at any depth, as typed and by their paths.
};

// Whether the keys of the mapping of that name are the user's own, and keep their letter case.
bool HasOwnKeys(const std::string& key);

// `-` is standard input. Throws, with the line, on what is not such YAML.
std::vector<Declaration> ReadDeclarations(const std::string& file);
// The same for a file, or for all YAML files below a folder that are not hidden.
std::vector<Declaration> ReadAllDeclarations(const std::string& path);

// What ReadDeclarations takes back.
std::string ToYaml(std::span<const Declaration> documents);
// The same documents as one JSON array.
std::string ToJsonDocuments(std::span<const Declaration> documents);

}  // namespace tarn
