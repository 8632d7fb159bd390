// Attached catalogs.
#include "tarn/gitops/kinds.h"
#include "tarn/service/catalog_specs.h"

namespace tarn::gitops {
namespace {

Step PlanCatalog(Scene& scene, const Resource& resource, Problems& problems) {
  problems.Try("Name", [&] { CheckCatalogName(resource.name); });
  ReadCatalogSpec({resource.spec, resource.path, problems, CatalogFields()});
  const auto specs = scene.catalog.attachments().Specs();
  const auto stored = specs.find(resource.name);
  return CreateOrReplace(stored != specs.end() ? &stored->second : nullptr, resource.spec, [&] {
    scene.catalog.attachments().Attach(resource.name, resource.spec.dump(), /*replaces=*/true);
  });
}

Step PruneCatalog(Scene& scene, const std::string& name) {
  if (!scene.catalog.attachments().Specs().contains(name))
    return Step::Release("it is gone already");
  return {Step::kDelete, {}, [&scene, name] { scene.catalog.attachments().Detach(name); }};
}

Exported ListCatalogs(Scene& scene) { return ExportStored(scene.catalog.attachments().Specs()); }

}  // namespace

Kind CatalogKind() { return {kind::kCatalog, true, PlanCatalog, PruneCatalog, ListCatalogs}; }

}  // namespace tarn::gitops
