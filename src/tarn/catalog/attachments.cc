#include "tarn/catalog/attachments.h"

#include "tarn/base/text.h"
#include "tarn/catalog/names.h"
#include "tarn/catalog/optimizer_store.h"

namespace tarn {

void CheckCatalogName(const std::string& name) {
  if (name.contains('.')) throw Invalid("\"{}\" cannot name a catalog: it has a dot", name);
  CheckNewNamespace(name);
}

std::map<std::string, std::string> Attachments::Specs() const {
  std::map<std::string, std::string> specs;
  for (const Values& row : actor_.database().Run("SELECT name, spec FROM tarn_catalogs"))
    specs[row[0].as<std::string>()] = row[1].as<std::string>();
  return specs;
}

AttachedPtr Attachments::Open(const std::string& name, const std::string& spec) const {
  Backend& backend = *actor_.backend;
  AttachedPtr replaced;  // Ending it waits for its listing, so not under the lock.
  const std::scoped_lock lock(backend.attached.mutex);
  auto& [known_spec, catalog] = backend.attached.open[name];
  if (!catalog || known_spec != spec) {
    replaced = std::exchange(
        catalog, std::make_shared<AttachedCatalog>(name, backend.hooks.connect(spec), backend));
    known_spec = spec;
  }
  return catalog;
}

std::vector<AttachedPtr> Attachments::All() const {
  std::vector<AttachedPtr> all;
  for (const auto& [name, spec] : Specs()) all.push_back(Open(name, spec));
  return all;
}

AttachedPtr Attachments::Of(const std::string& space) const {
  for (const auto& [name, spec] : Specs()) {
    if (EqualsIgnoreCase(name, space.substr(0, space.find('.')))) return Open(name, spec);
  }
  return nullptr;
}

void Attachments::Attach(const std::string& name, const std::string& spec, bool replaces) const {
  actor_.caller.RequireAdministrator("attach a catalog");
  CheckCatalogName(name);
  const auto require_free_name = [&] {
    if (actor_.pointers().FindNamespace(name))
      throw Error(ErrorKind::kAlreadyExists, "a namespace has the name {} already", name)
          .Hint("attach the catalog under another name");
    if (const AttachedPtr old = Of(name); old && (!replaces || old->name() != name))
      throw Error(ErrorKind::kAlreadyExists, "the catalog {} is attached already", old->name())
          .Hint("add --replace to change its settings");
  };
  require_free_name();
  Backend& backend = *actor_.backend;
  AttachedCatalog(name, backend.hooks.connect(spec), backend)
      .NamespacesBelow(name, /*at_any_depth=*/false);
  actor_.Do(actor_.Entry("attach-catalog", Securable::Namespace(name)), [&] {
    require_free_name();
    actor_.database().Run(
        "INSERT INTO tarn_catalogs VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET spec = ?2",
        {name, spec});
  });
}

void Attachments::Detach(const std::string& name) const {
  actor_.caller.RequireAdministrator("detach a catalog");
  Database& database = actor_.database();
  actor_.Do(actor_.Entry("detach-catalog", Securable::Namespace(name)), [&] {
    const AttachedPtr catalog = name.contains('.') ? nullptr : Of(name);
    if (!catalog)
      throw NotFound("no catalog {} is attached", name)
          .Hint("`tarn catalog list` names those that are");
    database.Run("DELETE FROM tarn_catalogs WHERE name = ?", {catalog->name()});
    const auto delete_within = [&](const char* table, const char* column, const std::string& root) {
      const std::string folded = database.Folded(column);
      database.Run(
          fmt::format("DELETE FROM {0} WHERE {1} = ?1 OR ({1} >= ?2 AND {1} < ?3)", table, folded),
          {root, root + ".", root + "/"});
    };
    delete_within("tarn_grants", "namespace", Lower(name));
    delete_within("tarn_optimizers", "scope", Scope::OfNamespace(name).key);
  });
}

void Attachments::RequireOwn(const std::string& space, std::string_view what) const {
  if (const AttachedPtr catalog = Of(space))
    throw Unsupported("Tarn does not {} in the attached catalog {}", what, catalog->name())
        .Hint("do that through the catalog itself");
}

std::optional<FoundTable> FindIceberg(const Actor& actor, const TableName& name) {
  if (auto found = actor.backend->metadata.Find(name)) return found;
  const AttachedPtr catalog = Attachments(actor).Of(name.space);
  return catalog ? catalog->Find(name) : std::nullopt;
}

}  // namespace tarn
