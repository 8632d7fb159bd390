// What the values of a column show about its type and spelling.
#pragma once

#include <array>

#include <fmt/format.h>

#include "tarn/ingest/load_options.h"
#include "tarn/ingest/record.h"

namespace tarn {

// A value to show in an error.
struct Example {
  std::string path;
  int64_t line = 0;
  std::string text;

  Error Blame(const std::string& column, const Error& error) const {
    return AtLine(path, line, error.In(fmt::format("column \"{}\"", column)));
  }
};

// The values so far, read as numbers with one decimal mark.
struct NumberEvidence {
  bool possible = true;
  bool is_code = false;  // Leading zeros or a plus sign, which a number would lose.
  bool has_fraction = false;
  bool fits_long = true;
  bool fits_double = true;
  bool fits_decimal = true;
  int whole_digits = 0;
  int scale = 0;

  void Add(const std::optional<std::string>& plain, std::string_view text);
  void Merge(const NumberEvidence& other);
};

// The values so far, read as dates in one order.
struct MomentEvidence {
  bool possible = true;
  bool has_time = false;
  bool has_nanos = false;
  bool has_zone = false;
  bool lacks_zone = false;

  void Add(const std::optional<Moment>& moment);
  void Merge(const MomentEvidence& other);
};

struct ColumnEvidence {
  std::string name;
  bool has_value = false;   // One that is not null.
  bool has_scalar = false;  // One that is not missing, an array or an object.
  bool has_array = false;
  bool has_object = false;
  bool all_booleans = true;
  std::array<NumberEvidence, 2> numbers;  // With a decimal point, and with a comma.
  std::array<MomentEvidence, 2> moments;  // Day first, and month first.
  // Values that the two ways read differently.
  std::optional<Example> unclear_number;
  std::optional<Example> unclear_date;
  // Values that only one way can read, whatever the others are.
  std::array<bool, 2> shows_mark{};
  std::array<bool, 2> shows_order{};
  std::optional<Example> zoneless;
  std::optional<Example> first_word;     // The first value that is no number.
  int64_t number_lead = 0;               // How many more values are numbers than are not.
  std::vector<ColumnEvidence> children;  // The members of objects.
  std::vector<ColumnEvidence> element;   // One, of arrays.

  void Add(const RawValue& value, const std::string& path, int64_t line);
  // Members are matched by name, in any letter case.
  void AddMembers(const std::vector<RawValue>& members, const std::string& path, int64_t line);
  void Merge(const ColumnEvidence& other);

  // Goes by `numbers[0]`. A column that fits no other type is a string.
  Type InferType() const;
};

}  // namespace tarn
