#pragma once

// The specs of Kafka clusters and pipelines, from the JSON that the API takes and the catalog
// keeps. Errors quote the field as YAML spells it.

#include <string>

#include "tarn/catalog/pipeline_store.h"
#include "tarn/pipeline/spec.h"

namespace tarn {

// Whether it has only the characters that a topic's name may have.
bool IsKafkaName(std::string_view name, size_t longest);
// For the name of a cluster, pipeline, template or set.
void CheckSpecName(const std::string& name);

const std::vector<std::string>& PipelineFields();

// Each also checks the name.
pipeline::ClusterSpec ParseCluster(const StoredCluster& stored);
pipeline::SpecPtr ParsePipeline(const StoredPipeline& stored);

// Throws if the pipeline's format needs one that the cluster lacks.
void RequireRegistry(const pipeline::Spec& spec, const pipeline::ClusterSpec& cluster);

}  // namespace tarn
