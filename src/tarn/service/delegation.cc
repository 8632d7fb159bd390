#include "tarn/service/delegation.h"

#include "tarn/base/error.h"
#include "tarn/catalog/locations.h"
#include "tarn/iceberg/metadata_file.h"
#include "tarn/storage/location.h"

namespace tarn {

S3Scope Delegation::ScopeOf(const Caller& caller, const FoundTable& table) {
  const TableName& name = table.pointer.name;
  const Properties& properties = table.stored.metadata->properties;
  S3Scope scope;
  if (caller.Has(Privilege::kSelect, name)) {
    scope.readable = OwnFolders(table.location(), properties);
  } else if (caller.Has(Privilege::kInsert, name)) {
    // An append copies the manifest list of the snapshot before it.
    scope.readable = {iceberg::MetadataFolder(properties, table.location())};
  }
  if (caller.Has(Privilege::kInsert, name) && !table.pointer.registration.read_only) {
    // Extra locations may be shared with other tables, and nothing new goes there.
    Properties own = properties;
    own.erase(std::string(property::kExtraLocations));
    scope.writable = OwnFolders(table.location(), own);
    scope.may_delete = caller.Has(Privilege::kModify, name);
  }
  for (auto* folders : {&scope.readable, &scope.writable})
    std::erase_if(*folders, [](const std::string& folder) {
      return !Canonical(folder).starts_with("s3://");
    });
  return scope;
}

TemporaryKeys Delegation::KeysFor(const Caller& caller, const S3Scope& scope) {
  const std::pair holder(caller.name, scope);
  {
    const std::scoped_lock lock(mutex_);
    // Engines refresh keys five minutes before they end, so keys go out with half their life left.
    const int64_t horizon = SystemClock().NowMs() + settings_.sts.seconds * int64_t{500};
    std::erase_if(keys_, [&](const auto& entry) { return entry.second.expires_ms < horizon; });
    if (const auto known = keys_.find(holder); known != keys_.end()) return known->second;
  }
  const TemporaryKeys keys = AssumeRole(*s3_, settings_.sts, scope, caller.name);
  const std::scoped_lock lock(mutex_);
  return keys_[holder] = keys;
}

S3Request Delegation::SignFor(const Caller& caller, const FoundTable& table,
                              const S3Request& request) {
  const S3Scope scope = ScopeOf(caller, table);
  const S3Effect effect = EffectOf(StoreOf(table), request);
  for (const std::string& location : effect.locations) {
    if (IsSafelyWithin(location, effect.writes ? scope.writable : scope.readable) &&
        (!effect.deletes || scope.may_delete))
      continue;
    throw Error(ErrorKind::kDenied, "your grants on this table do not let you {} {}",
                effect.deletes  ? "delete"
                : effect.writes ? "write"
                                : "read",
                location);
  }
  // MinIO acts on headers and bodies that a signature does not cover. Narrow keys make that
  // harmless.
  return Sign(StoreOf(table), request,
              VendsKeys(table) ? std::optional(KeysFor(caller, scope)) : std::nullopt);
}

}  // namespace tarn
