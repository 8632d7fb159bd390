// Named dataset specs to start from. Anyone may use one, and an administrator stores them.
#pragma once

#include "tarn/service/dataset_spec.h"

namespace tarn {

// By name, the built-in ones included.
std::map<std::string, nlohmann::json> AllTemplates(const Catalog& catalog);
bool IsBuiltInTemplate(const std::string& name);

TemplateSource SourceOf(std::map<std::string, nlohmann::json> templates);

const Form::Names& TemplateFields();

// Notes what is wrong with the name or the spec.
void CheckTemplate(const Catalog& catalog, const std::string& name, const Form& spec);

}  // namespace tarn
