#include "tarn/service/pipeline_specs.h"

#include <nlohmann/json.hpp>

#include "tarn/base/text.h"
#include "tarn/catalog/names.h"
#include "tarn/service/form.h"
#include "tarn/sql/grammar.h"

namespace tarn {

namespace {

using pipeline::Spec;

// The members of one object. A number or a flag counts as its text.
class SpecFields {
 public:
  SpecFields(nlohmann::json json, const std::string& name, const std::vector<std::string>& known)
      : json_(std::move(json)) {
    if (!json_.is_object() && !json_.is_null()) throw Invalid("\"{}\" must be a mapping", name);
    for (const auto& member : json_.items()) {
      if (!known.empty() && !std::ranges::contains(known, member.key()))
        throw Invalid("there is no field \"{}\"", AsInYaml(member.key()))
            .Hint("did you mean {}?", AsInYaml(Nearest(member.key(), known)));
    }
  }

  static std::string TextOf(const nlohmann::json& value, const std::string& name) {
    if (value.is_structured()) throw Invalid("\"{}\" must be a single value", name);
    return ScalarText(value);
  }

  const nlohmann::json& all() const { return json_; }
  nlohmann::json Get(const char* key) const {
    return json_.contains(key) ? json_[key] : nlohmann::json();
  }
  std::string Text(const char* key) const { return TextOf(Get(key), AsInYaml(key)); }

  std::string Required(const char* key) const {
    if (Text(key).empty()) throw Invalid("\"{}\" is missing", AsInYaml(key));
    return Text(key);
  }

  // Of the choices; `fallback` if it is left out.
  size_t Choice(const char* key, const std::vector<std::string>& choices,
                size_t fallback = 0) const {
    if (Text(key).empty()) return fallback;
    const auto found = std::ranges::find(choices, Lower(Text(key)));
    if (found == choices.end())
      throw Invalid("\"{}\" cannot be {}", AsInYaml(key), Text(key))
          .Hint("it takes {}", Join(choices, ", "));
    return found - choices.begin();
  }

  std::vector<std::string> List(const char* key) const {
    std::vector<std::string> items;
    if (Get(key).is_object()) throw Invalid("\"{}\" must be a list", AsInYaml(key));
    for (const nlohmann::json& item : Get(key)) items.push_back(TextOf(item, AsInYaml(key)));
    return items;
  }

  // Calls `read` if the field is there, and names the field in what that throws.
  void With(const char* key, const std::function<void()>& read) const {
    try {
      if (!Get(key).is_null()) read();
    } catch (const Error& error) {
      throw Invalid("\"{}\": {}", AsInYaml(key), error.what()).Hint("{}", error.hint());
    }
  }

 private:
  nlohmann::json json_;
};

Setting ClientSetting(const std::string& name, const nlohmann::json& value) {
  constexpr std::array kOwn = {"enable.auto.commit",
                               "auto.commit.enable",
                               "enable.auto.offset.store",
                               "auto.offset.reset",
                               "isolation.level",
                               "enable.partition.eof",
                               "partition.assignment.strategy",
                               "group.protocol",
                               "transactional.id"};
  constexpr std::array kRunningCode = {"plugin.library.paths", "sasl.kerberos.kinit.cmd",
                                       "ssl.engine.location", "ssl.providers"};
  if (std::ranges::contains(kOwn, name))
    throw Invalid("the client setting \"{}\" is Tarn's to set", name)
        .Hint("leave it out; a pipeline's startFrom says where it starts");
  if (std::ranges::contains(kRunningCode, name) || name.starts_with("topic.auto."))
    throw Invalid("the client setting \"{}\" is not allowed", name);
  const bool is_secret = name.contains("password") || name.contains("secret") ||
                         name.contains("passphrase") || name.ends_with("key.pem");
  Setting setting = SettingOf(value, name, is_secret);
  if (setting.kind == Setting::kLiteral) kafka::CheckSetting(name, setting.text);
  return setting;
}

TableName TableOf(const std::string& text) {
  TableName table = TableName::Parse(text);
  if (table.space.contains('{')) throw Invalid("{{topic}} can stand only in the table's own name");
  CheckNewNamespace(table.space);
  CheckNewName(table);
  return table;
}

void ReadSource(const SpecFields& fields, Spec& spec) {
  spec.cluster = fields.Required("Cluster");
  spec.topic = fields.Text("Topic");
  if (spec.topic.empty() == fields.Text("TopicPattern").empty())
    throw Invalid("a pipeline needs either \"topic\" or \"topicPattern\"");
  if (!spec.topic.empty() && !IsKafkaName(spec.topic, 249))
    throw Invalid("\"topic\" cannot be '{}'", spec.topic)
        .Hint("for a regular expression, use topicPattern");
  try {
    if (spec.topic.empty()) spec.pattern.emplace(fields.Text("TopicPattern"));
  } catch (const std::regex_error& error) {
    throw Invalid("\"topicPattern\" is no regular expression: {}", error.what());
  }
  fields.Required("Format");
  spec.format = static_cast<payload::Format>(
      std::min<size_t>(fields.Choice("Format", {"json", "avro", "protobuf", "bytes", "raw"}), 3));
  fields.With("StartFrom", [&] {
    spec.origin = pipeline::Origin::Parse(fields.Text("StartFrom"));
    if (spec.origin.kind >= pipeline::Origin::kRows)
      throw Invalid("only `tarn pipeline resume` takes this");
  });
}

void ReadDestination(const SpecFields& fields, Spec& spec) {
  fields.Required("Table");
  fields.With("Table", [&] { spec.table = TableOf(fields.Text("Table")); });
  fields.With("DeadLetterTable", [&] {
    spec.dead_letter_table = TableOf(fields.Text("DeadLetterTable"));
    if (EqualsIgnoreCase(spec.dead_letter_table->ToString(), spec.table.ToString()))
      throw Invalid("it cannot be the pipeline's table");
  });
  spec.owner = fields.Text("Owner");
  fields.With("PartitionBy", [&] {
    spec.partitioning.emplace();
    for (const std::string& term : fields.List("PartitionBy"))
      spec.partitioning->push_back(sql::ParseTerm(term));
  });
  fields.With("Properties", [&] {
    const SpecFields properties(fields.Get("Properties"), "properties", {});
    for (const auto& [key, value] : properties.all().items())
      spec.properties[key] = SpecFields::TextOf(value, key);
    spec.properties = NormalizeProperties(spec.properties);
  });
  if (fields.Choice("TableFormat", {"iceberg", "delta"}) == 1)
    spec.properties[std::string(property::kTableType)] = "delta";
  fields.With("CommitInterval", [&] {
    spec.commit_interval_ms = ParseDuration(fields.Text("CommitInterval")).value_or(0);
    if (spec.commit_interval_ms <= 0)
      throw Invalid("{} is no duration", fields.Text("CommitInterval"))
          .Hint("write it like 30s or 5m");
  });
  fields.With("CommitSize", [&] {
    spec.commit_bytes = ParseSize(fields.Text("CommitSize"));
    if (spec.commit_bytes < kKiB || spec.commit_bytes > kGiB)
      throw Invalid("it must be from 1KiB to 1GiB");
  });
}

void ReadMode(const SpecFields& fields, Spec& spec) {
  spec.mode = static_cast<Spec::Mode>(fields.Choice("Mode", {"append", "upsert", "debezium"}));
  const bool is_keyed = spec.mode != Spec::kAppend;
  const bool decodes = spec.format != payload::Format::kBytes;
  spec.is_flat = fields.Choice("Layout", {"envelope", "flat"}, is_keyed && decodes) == 1;
  spec.keys = fields.List("Keys");
  spec.write_mode = static_cast<Spec::WriteMode>(
      fields.Choice("WriteMode", {"table", "merge-on-read", "copy-on-write", "equality-deletes"}));
  // A change that is set aside and replayed would come after later ones.
  spec.stops_at_bad_records = fields.Choice("OnError", {"dead-letter", "stop"}, is_keyed) == 1;
  if (!is_keyed && (!spec.keys.empty() || spec.write_mode != Spec::kAsTheTableSays))
    throw Invalid("\"{}\" needs the mode upsert or debezium",
                  spec.keys.empty() ? "writeMode" : "keys");
  if (!decodes && (spec.is_flat || !spec.keys.empty() || spec.mode == Spec::kDebezium))
    throw Invalid("the \"format\" bytes has no fields, for keys, change events or a flat layout");
  if (spec.mode == Spec::kDebezium && !spec.is_flat)
    throw Invalid("the mode debezium needs the \"layout\" flat");
  if (spec.write_mode != Spec::kEqualityDeletes) return;
  if (spec.partitioning && !spec.partitioning->empty())
    throw Invalid(
        "equality deletes would miss rows in other partitions, so \"partitionBy\" is refused")
        .Hint("use the writeMode merge-on-read");
  if (!spec.is_flat && !spec.keys.empty())
    throw Invalid("equality deletes by \"keys\" need the layout flat");
}

}  // namespace

bool IsKafkaName(std::string_view name, size_t longest) {
  return !name.empty() && name.size() <= longest && name != "." && name != ".." &&
         std::ranges::all_of(name, [](char c) {
           return IsLetter(c) || IsDigit(c) || c == '.' || c == '_' || c == '-';
         });
}

void CheckSpecName(const std::string& name) {
  if (!IsKafkaName(name, 200))
    throw Invalid("\"name\" cannot be '{}'", name)
        .Hint("it takes up to 200 letters, digits, dots, hyphens and underscores");
}

const std::vector<std::string>& PipelineFields() {
  static const std::vector<std::string> fields = {
      "Cluster",        "Topic",      "TopicPattern", "Format",    "Table",       "TableFormat",
      "Layout",         "Mode",       "Keys",         "WriteMode", "OnError",     "DeadLetterTable",
      "CommitInterval", "CommitSize", "StartFrom",    "Owner",     "PartitionBy", "Properties"};
  return fields;
}

pipeline::ClusterSpec ParseCluster(const StoredCluster& stored) {
  CheckSpecName(stored.name);
  const SpecFields fields(nlohmann::json::parse(stored.spec), "spec", {"Client", "SchemaRegistry"});
  pipeline::ClusterSpec cluster{stored.name, stored.group};
  const SpecFields client(fields.Get("Client"), "client", {});
  for (const auto& [name, value] : client.all().items())
    cluster.client[name] = ClientSetting(name, value);
  if (!cluster.client.contains("bootstrap.servers"))
    throw Invalid("\"client\" lacks bootstrap.servers");
  if (cluster.client.erase("group.id") > 0)
    cluster.group = SpecFields::TextOf(client.Get("group.id"), "group.id");
  const SpecFields registry(fields.Get("SchemaRegistry"), "schemaRegistry",
                            {"Url", "Username", "Password", "Token", "CaFile"});
  for (const auto& [name, value] : registry.all().items())
    cluster.registry[name] =
        SettingOf(value, AsInYaml(name), name == "Password" || name == "Token");
  if (!cluster.registry.empty() && !registry.Get("Url").is_object()) {
    const std::string url = registry.Required("Url");
    if ((!url.starts_with("http://") && !url.starts_with("https://")) || url.contains('@'))
      throw Invalid("\"url\" must be an http or https address, without a password");
  }
  return cluster;
}

pipeline::SpecPtr ParsePipeline(const StoredPipeline& stored) {
  CheckSpecName(stored.name);
  const SpecFields fields(nlohmann::json::parse(stored.spec), "spec", PipelineFields());
  auto spec = std::make_shared<Spec>(
      Spec{.name = stored.name, .lane = stored.lane, .revision = stored.revision});
  ReadSource(fields, *spec);
  ReadDestination(fields, *spec);
  ReadMode(fields, *spec);
  return spec;
}

void RequireRegistry(const Spec& spec, const pipeline::ClusterSpec& cluster) {
  const bool needs_one =
      spec.format == payload::Format::kAvro || spec.format == payload::Format::kProtobuf;
  if (needs_one && cluster.registry.empty())
    throw Invalid("this \"format\" needs a registry, and the cluster {} has no schemaRegistry",
                  spec.cluster);
}

}  // namespace tarn
