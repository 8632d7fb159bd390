// A row of a text file, before its values have types.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tarn {

struct RawValue {
  enum Kind {
    kNull,
    kText,     // Of a CSV file, where it may spell any type.
    kString,   // The others are JSON's.
    kLiteral,  // A number, true or false.
    kArray,
    kObject,
  };

  Kind kind = kNull;
  std::string name;  // In its record or object.
  std::string text;
  std::vector<RawValue> children;

  // JSON for an array or object, and otherwise the text.
  std::string Spelling() const;
};

struct Record {
  int64_t line = 0;
  std::vector<RawValue> values;
};

class RecordReader {
 public:
  virtual ~RecordReader() = default;
  // False at the end. Pass the same record each time, which keeps its memory and its names.
  virtual bool Next(Record& record) = 0;
};

// Numbers keep their spelling, so that no digit is lost. Throws on bad syntax.
RawValue ParseRawJson(std::string_view text);

}  // namespace tarn
