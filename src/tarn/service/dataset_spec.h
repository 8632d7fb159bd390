// A table with its settings, as the API's body, a template or a declaration gives it.
#pragma once

#include "tarn/maintenance/optimizers.h"
#include "tarn/service/form.h"

namespace tarn {

// The fields that stand for properties.
inline constexpr std::array kGovernanceKeys = {std::pair("Owner", property::kOwner),
                                               std::pair("Sensitivity", property::kSensitivity)};

// What a namespace has too.
struct Governance {
  Edits properties;  // With the owner and the sensitivity.
  std::map<OptimizerType, Edits> optimizers;

  Properties GivenProperties() const;
  // Resets what `earlier` gave, and this does not.
  void Supersede(const Governance& earlier);
};

// What is left out says nothing.
struct DatasetSpec {
  // With the field that gave it, for errors.
  template <typename T>
  struct From {
    T value;
    std::string field;
  };

  TableDefinition Definition() const;

  std::string format;
  std::optional<std::vector<From<Field>>> columns;
  std::optional<std::vector<From<Term>>> partitions;
  std::vector<Term> usual_partitioning;  // As in TableDefinition.
  std::optional<std::vector<FieldPath>> clustering;
  Governance governance;
  // Columns that could not be read, and whose partitions cannot be judged either.
  std::vector<std::string> unread_columns;
};

// Gives the stored spec of a template, or throws kNotFound.
using TemplateSource = std::function<nlohmann::json(const std::string& name)>;

const Form::Names& GovernanceFields();
const Form::Names& DatasetFields();
const Form::Names& TransformationNames();

// Each leaves out what is wrong. With `is_table`, properties are checked as a table's.
Governance ReadGovernance(const Form& form, bool is_table);
DatasetSpec ReadDataset(const Form& form, const TemplateSource& templates);

}  // namespace tarn
