// Points the view that readers use at another table. The view keeps its columns.
#pragma once

#include "tarn/migration/compare.h"

namespace tarn::migration {

struct CutoverReport {
  bool is_done = false;
  std::string from;  // The tables that the view read and reads, where a cutover has named them.
  std::string to;
  int version = 0;  // Of the view.
  std::optional<CompareReport> comparison;
  std::vector<std::string> warnings;
};

// A new view with the columns of `table`, from which to cut over later.
CutoverReport CreateViewOf(const Task& task, const TableName& view, const TableName& table);

// Compares the view with `table`, and repoints it only if they are equal. `how` names no sides.
CutoverReport CutOver(const Task& task, const TableName& view, const TableName& table,
                      CompareRequest how);

// To the version that the view had before its last cutover. It compares nothing.
CutoverReport CutBack(const Task& task, const TableName& view);

}  // namespace tarn::migration
