#include "tarn/delta/definition.h"

#include "tarn/base/deflate.h"
#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/delta/protocol.h"

namespace tarn::delta {
namespace {

// Spark quotes names with backquotes, and strings with either of the other quotes.
std::string InDuckSpelling(std::string_view spark) {
  std::string sql;
  for (size_t i = 0; i < spark.size(); ++i) {
    const char quote = spark[i];
    if (spark.substr(i).starts_with("<=>")) {
      sql += " IS NOT DISTINCT FROM ";
      i += 2;
    } else if (quote == '`' || quote == '"' || quote == '\'') {
      std::string text;
      for (++i; i < spark.size(); text += spark[i++]) {
        const char next = i + 1 < spark.size() ? spark[i + 1] : '\0';
        if (spark[i] == quote && next != quote) break;
        i += spark[i] == quote ||
             (quote != '`' && spark[i] == '\\' && (next == quote || next == '\\'));
      }
      sql += Quote(text, quote == '`' ? '"' : '\'');
    } else {
      sql += quote;
    }
  }
  return sql;
}

// As the protocol lists them.
bool IsWidening(const std::string& from, const std::string& to) {
  const bool is_small = from == "byte" || from == "short" || from == "integer";
  if (to.starts_with("decimal")) return is_small || from == "long" || from.starts_with("decimal");
  if (to == "double") return is_small || from == "float";
  if (to == "short" || to == "integer" || to == "long") return is_small;
  return from == "date" && to == "timestamp_ntz";
}

}  // namespace

Mapping MappingOf(const Properties& configuration) {
  const std::string mode = Lower(GetText(configuration, setting::kMappingMode, ""));
  return mode == "name" ? Mapping::kName : mode == "id" ? Mapping::kId : Mapping::kNone;
}

Definition::Definition(Protocol its_protocol, Metadata its_metadata)
    : protocol(std::move(its_protocol)),
      metadata(std::move(its_metadata)),
      properties(metadata.configuration) {
  if (protocol.reader == 2 || protocol.reader_features.contains("columnMapping"))
    mapping = MappingOf(configuration());
  AnnotatedSchema parsed =
      metadata.schema.empty() ? AnnotatedSchema() : ParseSchemaString(metadata.schema, mapping);
  schema = std::make_shared<const Schema>(std::move(parsed.schema));
  annotations = std::move(parsed.annotations);
  spec = SpecUnder(*schema);
  if (metadata.description && !metadata.description->empty())
    properties[std::string(property::kComment)] = *metadata.description;
}

PartitionSpec Definition::SpecUnder(const Schema& other) const {
  constexpr FieldId kFirstPartitionField = 1000;
  PartitionSpec result;
  std::string identity;
  for (const std::string& name : metadata.partition_columns) {
    const Field* own = FindByName(schema->fields, name);
    if (own == nullptr || own->type.is_nested())
      throw Corrupt("the table has no column \"{}\" to be partitioned by", name);
    const Field* column = FindPhysical(other, {&own->stored_name(), 1});
    if (column == nullptr || column->type.is_nested()) column = own;
    result.fields.push_back({column->id,
                             kFirstPartitionField + static_cast<FieldId>(result.fields.size()),
                             column->name,
                             {},
                             column->type});
    identity += fmt::format("{} {},", column->id, ToString(column->type));
  }
  if (!identity.empty()) result.id = static_cast<int>(Crc32(identity) >> 1 | 1);
  return result;
}

std::map<std::string, std::string> Definition::Constraints() const {
  std::map<std::string, std::string> constraints;
  for (const auto& [key, value] : configuration()) {
    if (key.starts_with(setting::kConstraintPrefix))
      constraints[key.substr(setting::kConstraintPrefix.size())] = InDuckSpelling(value);
  }
  for (const auto& [path, notes] : annotations) {
    if (!notes.contains("delta.invariants")) continue;
    const std::string name =
        "invariant of " + Join(schema->PathOf(FindPhysical(*schema, path)->id), ".");
    constraints[name] = Reading("the " + name, [&] {
      const Json json = ParseJson(notes.at("delta.invariants").get<std::string>());
      return InDuckSpelling(json.at("expression").at("expression").get<std::string>());
    });
  }
  return constraints;
}

void Definition::RequireReadable(const TableName& table) const {
  delta::RequireReadable(protocol, table);
  if (!EqualsIgnoreCase(metadata.provider, "parquet"))
    throw Unsupported("cannot read {}: its files are {}, not Parquet", table.ToString(),
                      metadata.provider);
  for (const auto& [path, notes] : annotations) {
    for (const Json& change : notes.value("delta.typeChanges", Json::array())) {
      const std::string from = change.value("fromType", "");
      const std::string to = change.value("toType", "");
      if (!IsWidening(from, to))
        throw Unsupported("cannot read {}: typeWidening from {} to {} is not supported",
                          table.ToString(), from, to);
    }
  }
}

void Definition::RequireWritable(const TableName& table) const {
  constexpr std::pair<const char*, const char*> kUnhonoured[] = {
      {"delta.generationExpression", "generatedColumns"},
      {"delta.identity.start", "identityColumns"},
      {"CURRENT_DEFAULT", "allowColumnDefaults"}};
  RequireReadable(table);
  delta::RequireWritable(protocol, table);
  for (const auto& [path, notes] : annotations) {
    for (const auto& [key, feature] : kUnhonoured) {
      if (!notes.contains(key)) continue;
      throw Unsupported(
          "cannot write to {}: column \"{}\" uses the Delta feature {}, which Tarn lacks",
          table.ToString(), FindPhysical(*schema, path)->name, feature);
    }
  }
}

}  // namespace tarn::delta
