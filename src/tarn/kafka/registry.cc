#include "tarn/kafka/registry.h"

#include <set>

#include <nlohmann/json.hpp>

#include "tarn/base/error.h"
#include "tarn/base/http_client.h"
#include "tarn/base/text.h"

namespace tarn::kafka {

namespace {

nlohmann::json Ask(const RegistrySettings& registry, const std::string& path, bool may_be_unknown) {
  HttpCall call{.url = registry.url + path, .ca_file = registry.ca_file, .timeout_seconds = 10};
  if (!registry.authorization.empty()) call.headers = {"Authorization: " + registry.authorization};
  const HttpReply reply = Fetch(call);
  auto json = nlohmann::json::parse(reply.body, nullptr, /*allow_exceptions=*/false);
  if (reply.status == 200 && json.is_object() && json["schema"].is_string()) return json;
  constexpr int kSchemaNotFound = 40403;
  if (may_be_unknown && reply.status == 404 && json.is_object() &&
      json["error_code"] == kSchemaNotFound)
    throw NotFound("the registry has no schema {}", path.substr(path.rfind('/') + 1));
  throw Error(ErrorKind::kUnavailable, "{} gives no schema, but the status {}", call.url,
              reply.status);
}

void AddReferences(const RegistrySettings& registry, const nlohmann::json& user,
                   std::set<std::string>& seen, RegisteredSchema& schema) {
  if (!user.contains("references")) return;
  for (const auto& reference : user["references"]) {
    const std::string name = reference.at("name");
    if (!seen.insert(name).second) continue;
    if (seen.size() > 1000) throw Unsupported("the schema has over 1,000 references");
    const auto used = Ask(registry,
                          fmt::format("/subjects/{}/versions/{}?deleted=true",
                                      PercentEncode(reference.at("subject").get<std::string>()),
                                      reference.at("version").get<int64_t>()),
                          false);
    AddReferences(registry, used, seen, schema);
    schema.references.emplace_back(name, used["schema"]);
  }
}

}  // namespace

RegisteredSchema FetchSchema(const RegistrySettings& registry, int32_t id) {
  try {
    const auto json = Ask(registry, fmt::format("/schemas/ids/{}", id), true);
    RegisteredSchema schema{
        json.contains("schemaType") && json["schemaType"].is_string() ? json["schemaType"] : "AVRO",
        json["schema"]};
    std::set<std::string> seen;
    AddReferences(registry, json, seen, schema);
    return schema;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUnavailable) throw;
    throw error.In("the schema registry is unavailable");
  } catch (const nlohmann::json::exception& error) {
    throw Error(ErrorKind::kUnavailable, "the schema registry gives a wrong answer: {}",
                error.what());
  }
}

}  // namespace tarn::kafka
