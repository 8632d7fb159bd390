#pragma once

// The specs of Kafka clusters and pipelines, from the JSON that the API takes and the catalog
// keeps. Errors quote the field as YAML spells it.

#include <string>

#include "tarn/catalog/pipeline_store.h"
#include "tarn/pipeline/spec.h"

namespace tarn {

// Each also checks the name.
pipeline::ClusterSpec ParseCluster(const StoredCluster& stored);
pipeline::SpecPtr ParsePipeline(const StoredPipeline& stored);

}  // namespace tarn
