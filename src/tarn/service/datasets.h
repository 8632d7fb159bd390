// Makes a table or a namespace what a spec says. Working out how changes nothing, so `plan` and
// validation share it.
#pragma once

#include "tarn/service/dataset_json.h"

namespace tarn {

// For people, such as `add column note string`.
struct Difference {
  std::string text;
  bool destroys = false;  // Values, history or a guarantee could be lost.
};

// Whether a setting's new value could let more be deleted than its old one. Nothing is the default.
bool KeepsLess(const std::optional<std::string>& before, const std::optional<std::string>& after);

// `name: old -> new`, for each edit that changes something. Returns those. With `has_numbers`, 1.0
// is 1.
Edits CompareSettings(const Edits& edits, const Properties& current, std::string_view prefix,
                      const std::function<bool(const std::string&)>& guards_data,
                      std::vector<Difference>& differences, bool has_numbers = false);

class OptimizerEdits {
 public:
  // `table` is null for a namespace.
  OptimizerEdits(const Catalog& catalog, const Scope& scope, const Table* table,
                 const Governance& wanted, bool holds_data, std::vector<Difference>& differences);
  bool empty() const { return edits_.empty(); }
  void Apply(const Catalog& catalog, const Scope& scope, const Table* table) const;

 private:
  std::map<OptimizerType, Edits> edits_;
};

// A new table. Null if the spec has problems, which are noted in `form`.
TablePtr StageDataset(const Catalog& catalog, const TableName& name, const DatasetSpec& spec,
                      const Form& form);

// Creates its namespace too, if that is missing.
TablePtr CreateDataset(const Catalog& catalog, const TableName& name,
                       const TableDefinition& definition, const Governance& governance);

class DatasetChange {
 public:
  // Whether a column or a field that the spec lacks is to go.
  using Drops = std::function<bool(const FieldPath&)>;

  // What the table cannot become is noted in `form`.
  DatasetChange(const Catalog& catalog, TablePtr table, const DatasetSpec& spec, const Drops& drops,
                const Form& form);

  const std::vector<Difference>& differences() const { return differences_; }
  // The table's own changes are one commit.
  TablePtr Apply(const Catalog& catalog) const;

 private:
  class Stager;

  TablePtr table_;
  std::vector<Alteration> alterations_;
  std::vector<Difference> differences_;
  std::optional<OptimizerEdits> optimizers_;
};

}  // namespace tarn
