#include "tarn/server/call.h"

#include <algorithm>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/iceberg/schema_json.h"

namespace tarn::server {
namespace {

TableName NameOfUuid(const Catalog& catalog, const std::string& uuid) {
  std::vector<Pointer> tables;
  for (const std::string& space : catalog.names().Namespaces())
    std::ranges::move(catalog.names().List(space), std::back_inserter(tables));
  // A default location ends in the UUID, which saves opening the other tables.
  std::ranges::stable_partition(
      tables, [&](const Pointer& pointer) { return pointer.metadata_file.contains(uuid); });
  for (const Pointer& pointer : tables) {
    const TablePtr table = catalog.FindTable(pointer.name);
    if (table && EqualsIgnoreCase(Split(table->id(), ' ')[0], uuid)) return pointer.name;
  }
  throw NotFound("there is no dataset {}", uuid)
      .Hint("give a table's UUID, or its name as namespace.table");
}

}  // namespace

std::string NamespaceFromUrl(std::string text) {
  std::ranges::replace(text, '\x1f', '.');
  return text;
}

std::optional<std::string> Call::Query(const std::string& name) const {
  const auto found = query_.find(name);
  return found == query_.end() ? std::nullopt : std::optional(found->second);
}

int64_t Call::CountQuery(const std::string& name) const {
  return std::ranges::count_if(Split(http.query, '&'), [&](const std::string& part) {
    return part.starts_with(name + "=");
  });
}

int64_t Call::Count(const std::string& name, int64_t fallback) const {
  const auto text = Query(name);
  const int64_t count = text ? ParseNumber<int64_t>(*text).value_or(0) : fallback;
  if (count <= 0) throw Invalid("{} must be a positive number", name);
  return count;
}

std::string Call::Choice(const std::string& name, const std::vector<std::string>& choices) const {
  std::string choice = Query(name).value_or(choices[0]);
  if (!std::ranges::contains(choices, choice))
    throw Invalid("{} must be one of {}", name, Join(choices, ", "));
  return choice;
}

std::pair<size_t, size_t> Call::Window(size_t total) const {
  const auto offset = ParseNumber<size_t>(Query("offset").value_or("0"));
  if (!offset) throw Invalid("offset must be 0 or a positive number");
  const size_t first = std::min(*offset, total);
  return {first, std::min(first + Page().limit, total)};
}

std::string Call::space() const { return NamespaceFromUrl(Parameter("namespace")); }

TableName Call::table() const {
  if (!parameters_.contains("id"))
    return {space(), Parameter(parameters_.contains("view") ? "view" : "table")};
  const std::string& id = Parameter("id");
  return id.size() == 36 && !id.contains('.') ? NameOfUuid(catalog, id) : ParseTableName(id);
}

const std::string& Call::Text(int64_t limit) {
  if (!text_) text_ = http.read_body(limit);
  return *text_;
}

const Json& Call::Body() {
  if (body_.is_object()) return body_;
  const std::string& text = Text();
  try {
    body_ = text.empty() ? Json::object() : iceberg::ParseJson(text);
  } catch (const Error& error) {
    throw Invalid("cannot read the request's body: {}", error.what());
  }
  if (!body_.is_object()) throw Invalid("the request's body must be a JSON object");
  return body_;
}

bool Call::Flag(const char* name) { return iceberg::Optional<bool>(Body(), name) == true; }

std::string Call::Member(const char* name, const char* fallback) {
  return iceberg::Optional<std::string>(Body(), name).value_or(fallback);
}

std::optional<int64_t> Call::Number(const char* name, int64_t least, int64_t most) {
  const auto number = iceberg::Optional<int64_t>(Body(), name);
  if (number && (*number < least || *number > most))
    throw Invalid("{} must be from {} to {}", name, least, most);
  return number;
}

}  // namespace tarn::server
