#include "tarn/server/storage_routes.h"

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/iceberg/schema_json.h"
#include "tarn/server/iceberg_names.h"
#include "tarn/storage/location.h"

namespace tarn::server {
namespace {

std::string StagedKey(const Call& call, const TableName& name) {
  return call.caller().name + "\n" + Lower(name.ToString());
}

constexpr int64_t kStagingMs = kDayMs;

// What another server has remembered, this one finds in the catalog.
std::optional<std::string> FindStaging(const Call& call, const std::string& key) {
  if (auto shared = call.catalog.notes().Find("staged " + key)) return shared;
  return call.services.staged.Find(key);
}

void PutStaging(const Call& call, const std::string& key, const std::string& text) {
  call.catalog.notes().Put("staged " + key, text, kStagingMs);
  call.services.staged.Put(key, text);
}

FoundTable TableOrStaged(const Call& call) {
  const TableName name = call.table();
  const auto staged =
      call.catalog.names().Find(name) ? std::nullopt : FindStaging(call, StagedKey(call, name));
  if (!staged) return RequireTable(call, name);
  const Json kept = Json::parse(*staged);
  const auto metadata = std::make_shared<iceberg::TableMetadata>();
  metadata->location = kept.at("location");
  kept.at("properties").get_to(metadata->properties);
  return FindStaging(call, metadata->location) ? RequireTable(call, name)
                                               : FoundTable{{name}, {metadata}};
}

// Relative to the catalog's address.
std::string PathOf(const TableName& name) {
  std::string space = name.space;
  std::ranges::replace(space, '.', '\x1f');
  return fmt::format("v1/namespaces/{}/tables/{}", PercentEncode(space), PercentEncode(name.name));
}

Json KeysConfig(const Call& call, const S3Scope& scope) {
  const TemporaryKeys keys = call.services.delegation.KeysFor(call.caller(), scope);
  return {{"s3.access-key-id", keys.access_key},
          {"s3.secret-access-key", keys.secret_key},
          {"s3.session-token", keys.session_token},
          {"s3.session-token-expires-at-ms", std::to_string(keys.expires_ms)}};
}

Json StoreConfig(S3Service& s3) {
  Json config = {{"client.region", s3.region()}, {"s3.region", s3.region()}};
  if (!s3.endpoint().empty())
    config.update({{"s3.endpoint", s3.endpoint()}, {"s3.path-style-access", "true"}});
  return config;
}

// One set of keys covers all the table's folders, and Java's refresh takes no more than one.
Json Credentials(const FoundTable& table, const S3Scope& scope, const Json& config) {
  const bool has_one_folder = scope.readable.size() == 1 && scope.writable.size() <= 1 &&
                              IsWithin(scope.readable[0], table.location());
  return Json::array({{{"prefix", has_one_folder ? table.location() : "s3"}, {"config", config}}});
}

Reply LoadCredentials(Call& call) {
  const FoundTable table = TableOrStaged(call);
  const S3Scope scope = Delegation::ScopeOf(call.caller(), table);
  if (scope.readable.empty() || !call.services.delegation.VendsKeys(table))
    return Json{{"storage-credentials", Json::array()}};
  return Json{{"storage-credentials", Credentials(table, scope, KeysConfig(call, scope))}};
}

Reply SignRequest(Call& call) {
  const FoundTable table = TableOrStaged(call);
  const S3Scope scope = Delegation::ScopeOf(call.caller(), table);
  const Json& body = call.Body();
  if (scope.readable.empty()) throw Invalid("only requests for a table on S3 can be signed");
  S3Request request{body.at("method"), body.at("uri"), body.at("region")};
  body.at("headers").get_to(request.headers);
  request.body = call.Member("body");
  const S3Request signed_request = call.services.delegation.SignFor(call.caller(), table, request);
  if (request.method == "GET" && !request.uri.contains("prefix=") &&
      TierPolicy::Of(table.stored.metadata->properties).mode != TierPolicy::kOff)
    call.catalog.NoteReads(table,
                           EffectOf(call.services.delegation.StoreOf(table), request).locations);
  return Json{{"uri", signed_request.uri}, {"headers", signed_request.headers}};
}

}  // namespace

Json StorageAccess(const Call& call, const FoundTable& table) {
  const S3Scope scope = Delegation::ScopeOf(call.caller(), table);
  if (scope.readable.empty()) return {{"config", Json::object()}};
  Delegation& delegation = call.services.delegation;
  Json config = StoreConfig(delegation.StoreOf(table));
  if (TierPolicy::Of(table.stored.metadata->properties).mode == TierPolicy::kIntelligent)
    config["s3.write.storage-class"] = kIntelligentClass;
  const std::string wanted = Lower(call.http.Header("x-iceberg-access-delegation"));
  const std::string path = PathOf(table.pointer.name);
  if (wanted.contains("vended-credentials") && delegation.VendsKeys(table)) {
    config.update(KeysConfig(call, scope));
    config["client.refresh-credentials-endpoint"] = path + "/credentials";
    return {{"config", config}, {"storage-credentials", Credentials(table, scope, config)}};
  }
  if (wanted.contains("vended-credentials") || wanted.contains("remote-signing")) {
    // Java knows the first two. The others are PyIceberg's, which signs only through fsspec.
    config.update({{"s3.remote-signing-enabled", "true"},
                   {"signer.endpoint", path + "/sign"},
                   {"s3.signer.endpoint", path + "/sign"},
                   {"s3.signer", "S3V4RestSigner"},
                   {"py-io-impl", "pyiceberg.io.fsspec.FsspecFileIO"}});
  }
  return {{"config", config}};
}

void RememberStaged(const Call& call, const FoundTable& table) {
  Properties folders = table.stored.metadata->properties;
  std::erase_if(folders, [](const auto& entry) {
    return entry.first != property::kDataPath && entry.first != property::kMetadataPath;
  });
  PutStaging(call, StagedKey(call, table.pointer.name),
             Dump({{"location", table.location()}, {"properties", folders}}));
}

void EndStaging(const Call& call, const std::string& location) {
  Afterwards([&] { PutStaging(call, location, ""); });
}

Routes StorageRoutes() {
  const Rule rule = Rule::AnyOnTable().And(
      "the caller's grants decide whether files can be read, written and deleted");
  return {
      {"GET", TablePath("/credentials"), "Get temporary keys for a table's files", rule, 200,
       LoadCredentials},
      {"POST", TablePath("/sign"), "Sign a request for a table's files", rule, 200, SignRequest},
  };
}

}  // namespace tarn::server
