// What exists as a spec, and a spec as the JSON that its readers take.
#pragma once

#include "tarn/service/dataset_spec.h"

namespace tarn {

// With the scope's own optimizers, and not those that it inherits.
Governance GovernanceOf(const Catalog& catalog, const Scope& scope, const Properties& properties);
DatasetSpec SpecOf(const Catalog& catalog, const Table& table);
// Its current partition fields.
std::vector<Term> PartitionTerms(const Table& table);
// Such as `day(ts)`.
std::string TermText(const Term& term);

nlohmann::json SpecJson(const Governance& governance);
nlohmann::json SpecJson(const DatasetSpec& spec);
nlohmann::json OptimizerValue(const OptimizerField& field, const std::string& text);

}  // namespace tarn
