// What declarations ask for, one thing at a time. A document may stand for several resources.
#pragma once

#include <map>
#include <span>

#include "tarn/catalog/declaration_store.h"
#include "tarn/service/documents.h"
#include "tarn/service/form.h"

namespace tarn::gitops {

namespace kind {
inline constexpr const char* kCatalog = "Catalog";
inline constexpr const char* kNamespace = "Namespace";
inline constexpr const char* kTemplate = "Template";
inline constexpr const char* kRole = "Role";
inline constexpr const char* kCluster = "KafkaCluster";
inline constexpr const char* kTopic = "Topic";
inline constexpr const char* kTable = "Table";
inline constexpr const char* kGrant = "Grant";
inline constexpr const char* kPipeline = "Pipeline";
}  // namespace kind

struct Resource {
  // Names that the catalog takes in any letter case are in lower case.
  ResourceKey key;
  std::string name;
  nlohmann::json spec;
  const Declaration* origin = nullptr;
  std::string path = "Spec";  // Of `spec` in its document.
  bool is_implied = false;    // A document of its own takes its place.
};
using Resources = std::map<ResourceKey, Resource>;

// All privileges of one role on one object are one resource, whichever documents give them.
struct GrantTarget {
  static GrantTarget Parse(const std::string& name);
  // Such as `analysts on table sales.orders`.
  std::string ToString() const;
  std::string Key() const;

  std::string role;
  Securable on;
};

// A topic's resource is named `cluster/topic`. `clusters` are the stored ones, of which a topic
// need not name the only one. The resources point into `documents`.
Resources Expand(std::span<const Declaration> documents, std::vector<std::string> clusters,
                 Problems& problems);

// Notes what `check` finds or throws under the file and line of the document.
void CheckDocument(const Declaration& document, Problems& problems,
                   const std::function<void(Problems&)>& check);

const Form::Names& TopicFields();
const Form::Names& IngestFields();
const Form::Names& GrantFields();

}  // namespace tarn::gitops
