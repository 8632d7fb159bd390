#pragma once

// Infers types for the fields of JSON records that a table has no column for yet.

#include <memory>
#include <string_view>

#include "tarn/table/schema.h"

namespace tarn::payload {

class JsonShape {
 public:
  // `known` is the struct that the records go into.
  explicit JsonShape(const Type& known);
  ~JsonShape();

  // Checks the whole text. Throws kInvalidInput, and learns nothing, if it is no JSON object.
  // Throws kUnsupported once the records have too many different fields.
  void Add(std::string_view text);
  // `known`, and the new fields. One that has only been null or empty has the unknown type.
  Type Infer() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tarn::payload
