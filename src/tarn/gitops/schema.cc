#include "tarn/gitops/schema.h"

#include "tarn/gitops/kinds.h"
#include "tarn/service/catalog_specs.h"
#include "tarn/service/pipeline_specs.h"
#include "tarn/service/templates.h"

namespace tarn::gitops {
namespace {

using nlohmann::json;

json Choices(const std::vector<std::string>& words) { return {{"enum", words}}; }
json ListOf(const json& item) { return {{"type", "array"}, {"items", item}}; }
json MapOf(const json& value) { return {{"type", "object"}, {"additionalProperties", value}}; }
json AnyOf(const std::vector<json>& options) { return {{"anyOf", options}}; }
json Typed(const char* type) { return {{"type", type}}; }
json Scalar() { return {{"type", {"string", "number", "boolean", "null"}}}; }
// What YAML gave as text is exported as text.
json Number() { return {{"type", {"number", "string"}}}; }
json Flag() { return {{"enum", {true, false, "true", "false"}}}; }
json Texts() { return AnyOf({Typed("string"), ListOf(Typed("string"))}); }

json Described(json schema, const char* description) {
  schema["description"] = description;
  return schema;
}

// Its members are spelled as in the API.
json Object(const json& members, const std::vector<std::string>& required = {}) {
  json schema = {{"type", "object"}, {"additionalProperties", false}, {"required", required}};
  for (const auto& [name, member] : members.items()) schema["properties"][AsInYaml(name)] = member;
  return schema;
}

json Optimizers() {
  json by_type;
  std::vector<json> items;
  for (const OptimizerType type : kOptimizerTypes) {
    json fields;
    for (const OptimizerField& field : FieldsOf(type))
      fields[field.name] = field.kind == OptimizerField::kStrategy
                               ? Choices({"auto", "binpack", "sort", "z-order"})
                           : field.kind == OptimizerField::kColumns ? Texts()
                           : field.kind == OptimizerField::kFlag    ? Flag()
                                                                    : Number();
    json members = {{"Enabled", Flag()}, {"Configuration", Object(fields)}};
    by_type[NameOf(type)] = Object(members);
    members["Type"] = Choices({NameOf(type)});
    items.push_back(Object(members, {"type"}));
  }
  return AnyOf({Object(by_type), ListOf(AnyOf(items))});
}

json Transformations() {
  Form::Names names = TransformationNames();
  for (const std::string& name : TransformationNames()) names.push_back(AsInYaml(name));
  names.emplace_back("identity");
  return Choices(names);
}

// By name, since a field means the same in every kind that has it. Any other is text.
json FieldSchemas() {
  return {
      {"Columns",
       ListOf(Object({{"Name", Typed("string")},
                      {"Type", Described(Typed("string"), "As in SQL, such as decimal(10,2)")},
                      {"Required", Flag()},
                      {"Comment", Typed("string")}},
                     {"name", "type"}))},
      {"Partitions",
       ListOf(Object({{"ColumnName", Typed("string")},
                      {"Transformation", Transformations()},
                      {"TransformationInput", Described(Number(), "For bucket and truncate")}},
                     {"columnName"}))},
      {"ClusterBy", Texts()},
      {"Properties", MapOf(Scalar())},
      {"Optimizers", Optimizers()},
      {"Format", Choices({"iceberg", "delta"})},
      {"TableFormat", Choices({"iceberg", "delta"})},
      {"Layout", Choices({"envelope", "flat"})},
      {"Mode", Choices({"append", "upsert", "debezium"})},
      {"WriteMode", Choices({"table", "merge-on-read", "copy-on-write", "equality-deletes"})},
      {"OnError", Choices({"dead-letter", "stop"})},
      {"Keys", Texts()},
      {"PartitionBy", Texts()},
      {"StartFrom", Scalar()},
      {"CommitSize", Number()},
      {"Readers", Described(Texts(), "Roles that get SELECT on the table")},
      {"Members", Described(Texts(), "All principals that have the role")},
      {"ReplicationFactor", Number()},
      {"Config", Described(MapOf(Scalar()), "Kafka's settings of the topic")},
      {"Privileges", Described(Texts(), "SELECT, INSERT, MODIFY or MANAGE")},
      {"Warehouse", Flag()},
  };
}

// The fields come from the lists that the readers check, so that the two cannot part.
json Spec(const Form::Names& fields, const std::vector<std::string>& required = {},
          const json& own = json::object()) {
  const json shared = FieldSchemas();
  json members;
  for (const std::string& field : fields)
    members[field] = own.value(field, shared.value(field, Typed("string")));
  return Object(members, required);
}

json Reference() {
  return Described(AnyOf({Object({{"env", Typed("string")}}, {"env"}),
                          Object({{"file", Typed("string")}}, {"file"})}),
                   "A secret is the name of a variable or a file");
}

json ClusterSchema() {
  const json reference = Reference();
  const json setting = AnyOf({Scalar(), reference});
  json client = MapOf(setting);
  client["required"] = {"bootstrap.servers"};
  client["patternProperties"]["password|secret|passphrase|key\\.pem$"] = reference;
  return Object({{"Client", Described(client, "librdkafka's settings")},
                 {"SchemaRegistry", Object({{"Url", setting},
                                            {"Username", setting},
                                            {"CaFile", setting},
                                            {"Password", reference},
                                            {"Token", reference}})}},
                {"client"});
}

}  // namespace

json DocumentSchema() {
  const json records = {{"Format", Choices({"json", "avro", "protobuf", "bytes", "raw"})}};
  const std::map<std::string, json> specs = {
      {kind::kCatalog, Spec(CatalogFields(), {"type"},
                            {{"Type", Choices({"rest", "glue"})},
                             {"Warehouse", Scalar()},
                             {"CatalogId", Scalar()},
                             {"Writable", Flag()},
                             {"Credential", Reference()},
                             {"Token", Reference()}})},
      {kind::kNamespace, Spec(GovernanceFields())},
      {kind::kTemplate, Spec(TemplateFields())},
      {kind::kRole, Spec({"Members"})},
      {kind::kCluster, ClusterSchema()},
      {kind::kTopic, Spec(TopicFields(), {},
                          {{"Partitions", Number()},
                           {"Ingest", Spec(IngestFields(), {"table", "format"}, records)}})},
      {kind::kTable, Spec(DatasetFields())},
      {kind::kGrant, Spec(GrantFields(), {"role", "privileges"})},
      {kind::kPipeline, Spec(PipelineFields(), {"cluster", "format", "table"}, records)},
  };
  std::vector<std::string> kinds;
  for (const Kind& kind : Kinds()) kinds.emplace_back(kind.name);
  json schema = Object({{"ApiVersion", Choices({"tarn/v1"})},
                        {"Kind", Choices(kinds)},
                        {"Name", Typed("string")},
                        {"Spec", Typed("object")}},
                       {"apiVersion", "kind", "name"});
  schema["$schema"] = "http://json-schema.org/draft-07/schema#";
  schema["title"] = "A Tarn declaration";
  for (const std::string& kind : kinds) {
    json& rule = schema["allOf"].emplace_back();
    rule["if"]["properties"]["kind"]["const"] = kind;
    rule["then"]["properties"]["spec"] = specs.at(kind);
  }
  return schema;
}

}  // namespace tarn::gitops
