// Gives the values of a text file the types of a table's columns, or says why one has none.
#pragma once

#include "tarn/ingest/inference.h"

namespace tarn {

// How one file spells one field.
struct Spelling {
  char decimal_mark = '.';
  DateOrder date_order = DateOrder::kYearFirst;
  std::vector<Spelling> children;  // For each field of the type.
};

// The values of `fields`, from the members with their names. Throws, naming the column, on a value
// that would not survive.
Values ConvertMembers(const std::vector<RawValue>& members, const std::vector<Field>& fields,
                      const std::vector<Spelling>& spellings, const ReadOptions& options,
                      const std::string& prefix = "");

}  // namespace tarn
