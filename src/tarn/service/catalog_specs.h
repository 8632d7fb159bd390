// What a user says of a catalog to attach, in a request or in YAML.
#pragma once

#include "tarn/federation/catalog_spec.h"
#include "tarn/service/form.h"

namespace tarn {

const Form::Names& CatalogFields();

// Notes each problem in the form.
federation::CatalogSpec ReadCatalogSpec(const Form& form);

// For specs that have passed ReadCatalogSpec.
Connector ConnectorFor(std::shared_ptr<S3Service> s3);

}  // namespace tarn
