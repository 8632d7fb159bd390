#include "tarn/iceberg/view.h"

#include <algorithm>
#include <set>

#include "tarn/base/error.h"
#include "tarn/base/overloaded.h"
#include "tarn/base/text.h"
#include "tarn/iceberg/schema_json.h"

namespace tarn::iceberg {
namespace {

constexpr std::string_view kDialect = "tarn";

int AddSchema(ViewMetadata& view, Schema schema) {
  for (const auto& [id, old] : view.schemas) {
    if (old.fields == schema.fields) return id;
  }
  const int id = schema.id = view.schemas.empty() ? 0 : view.schemas.rbegin()->first + 1;
  view.schemas[id] = std::move(schema);
  return id;
}

int AddVersion(ViewMetadata& view, ViewVersion version) {
  if (!view.schemas.contains(version.schema_id))
    throw Invalid("the view has no schema {}", version.schema_id);
  std::set<std::string> dialects;
  for (const ViewRepresentation& form : version.representations) {
    if (!form.dialect.empty() && !dialects.insert(Lower(form.dialect)).second)
      throw Invalid("Invalid view version: Cannot add multiple queries for dialect {}",
                    form.dialect);
  }
  const auto meaning = [](const ViewVersion& v) {
    return std::tie(v.schema_id, v.summary, v.representations, v.default_catalog,
                    v.default_namespace);
  };
  for (const auto& [id, old] : view.versions) {
    if (meaning(old) == meaning(version)) return id;
  }
  const int id = version.id = view.versions.empty() ? 1 : view.versions.rbegin()->first + 1;
  view.versions[id] = std::move(version);
  return id;
}

void ExpireVersions(ViewMetadata& view) {
  const int64_t kept =
      std::max<int64_t>(1, GetNumber(view.properties, "version.history.num-entries", 10));
  for (auto old = view.versions.begin(); std::ssize(view.versions) > kept;)
    old = old->first == view.current_version ? std::next(old) : view.versions.erase(old);
  const auto gap = std::find_if(view.log.rbegin(), view.log.rend(), [&](const auto& entry) {
    return !view.versions.contains(entry.version);
  });
  view.log.erase(view.log.begin(), gap.base());
}

}  // namespace

ViewMetadata Apply(ViewMetadata view, std::span<const ViewUpdate> updates, int64_t now_ms) {
  // From the ids that the writer gave to what it adds, to those that they got.
  std::map<int, int> schema_ids;
  std::map<int, int> version_ids;
  const auto resolve = [](const std::map<int, int>& ids, int id) {
    return ids.contains(id) ? ids.at(id) : id;
  };
  const int newest = view.versions.empty() ? 0 : view.versions.rbegin()->first;
  const Overloaded apply{
      [&](const update::AssignUuid& u) {
        if (!view.uuid.empty() && view.uuid != u.uuid) throw Invalid("a view's UUID cannot change");
        view.uuid = u.uuid;
      },
      [](const update::UpgradeFormatVersion& u) {
        if (u.version != 1) throw Invalid("view format version {} is not supported", u.version);
      },
      [&](const update::SetLocation& u) { view.location = u.location; },
      [&](const update::AddSchema& u) {
        schema_ids[kLastAdded] = schema_ids[u.schema->id] = AddSchema(view, *u.schema);
      },
      [&](const update::SetProperties& u) {
        for (const auto& [key, value] : u.updates) view.properties[key] = value;
      },
      [&](const update::RemoveProperties& u) {
        for (const std::string& key : u.removals) view.properties.erase(key);
      },
      [&](const update::AddViewVersion& u) {
        ViewVersion version = u.version;
        version.schema_id = resolve(schema_ids, version.schema_id);
        version_ids[kLastAdded] = version_ids[u.version.id] = AddVersion(view, std::move(version));
      },
      [&](const update::SetCurrentViewVersion& u) {
        const int id = resolve(version_ids, u.id);
        if (!view.versions.contains(id)) throw Invalid("the view has no version {}", id);
        if (id != view.current_version)
          view.log.push_back({id > newest ? view.versions[id].timestamp_ms : now_ms, id});
        view.current_version = id;
      },
  };
  for (const ViewUpdate& update : updates) std::visit(apply, update);
  if (view.location.empty()) throw Invalid("a view needs a location");
  ExpireVersions(view);
  return view;
}

View CurrentOf(const ViewMetadata& view) {
  const ViewVersion& version = view.versions.at(view.current_version);
  View current{.default_namespace = Join(version.default_namespace, "."),
               .columns = view.schemas.at(version.schema_id).fields,
               .properties = view.properties,
               .summary = version.summary};
  for (const ViewRepresentation& form : version.representations) {
    if (current.sql.empty() || form.dialect == kDialect) current.sql = form.sql;
  }
  if (current.sql.empty()) throw Unsupported("the view has no SQL representation");
  return current;
}

std::vector<ViewUpdate> UpdatesFor(const View& view, int64_t now_ms) {
  auto schema = std::make_shared<Schema>(0, view.columns);
  FieldId last_id = 0;
  AssignFieldIds(schema->fields, last_id);
  ViewVersion version{.timestamp_ms = now_ms,
                      .summary = view.summary,
                      .default_namespace = Split(view.default_namespace, '.')};
  version.summary["engine-name"] = "tarn";
  const auto add = [&](const std::string& dialect, const std::string& sql) {
    version.representations.push_back(
        {dialect, sql, Json{{"type", "sql"}, {"sql", sql}, {"dialect", dialect}}.dump()});
  };
  add(std::string(kDialect), view.sql);
  for (const auto& [dialect, sql] : view.translations) add(dialect, sql);
  return {update::AddSchema{std::move(schema)}, update::AddViewVersion{std::move(version)},
          update::SetCurrentViewVersion{}, update::SetProperties{view.properties}};
}

}  // namespace tarn::iceberg
