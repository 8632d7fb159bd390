#include "tarn/server/iceberg_names.h"

#include <algorithm>

#include "tarn/base/error.h"
#include "tarn/base/text.h"

namespace tarn::server {
namespace {

const char* Word(bool is_view) { return is_view ? "View" : "Table"; }

}  // namespace

std::string ParseNamespace(const Json& levels) {
  const auto parts = levels.get<std::vector<std::string>>();
  if (parts.empty())
    throw HttpError(404, "NoSuchNamespaceException",
                    "Namespace does not exist: a name needs a namespace");
  for (const std::string& part : parts) {
    if (part.empty() || part.contains('.'))
      throw Invalid("\"{}\" cannot be a level of a namespace", part).Hint("a dot separates levels");
  }
  return Join(parts, ".");
}

TableName ParseIdentifier(const Json& identifier) {
  TableName name{ParseNamespace(identifier.at("namespace")), identifier.at("name")};
  if (name.name.empty()) throw Invalid("a table's name cannot be empty");
  return name;
}

std::string RequireNamespace(const Call& call, const std::string& space) {
  call.caller().RequireSight(Securable::Namespace(space));
  if (auto stored = call.catalog.names().FindNamespace(space)) return *std::move(stored);
  throw HttpError(404, "NoSuchNamespaceException", "Namespace does not exist: " + space);
}

HttpError Missing(const TableName& name, Relation kind) {
  const char* word = Word(kind == Relation::kView);
  return {404, fmt::format("NoSuch{}Exception", word),
          fmt::format("{} does not exist: {}", word, name.ToString())};
}

Pointer RequireRelation(const Call& call, const TableName& name, Relation kind) {
  auto pointer = call.catalog.names().Find(name);
  if (!pointer || pointer->is_view != (kind == Relation::kView) ||
      !call.catalog.IsIcebergToEngines(*pointer))
    throw Missing(name, kind);
  return *std::move(pointer);
}

Pointer RequireChangeable(const Call& call, const TableName& name, Relation kind) {
  Pointer pointer = RequireRelation(call, name, kind);
  if (pointer.is_delta()) throw OnlyAView(name);
  return pointer;
}

FoundTable RequireTable(const Call& call, const TableName& name) {
  auto table = call.catalog.FindMetadata(name);
  if (!table) throw Missing(name, Relation::kTable);
  if (table->is_moved()) {
    throw Unsupported(
        "{} was registered with --moved, so its metadata would lead an engine to the original",
        name.ToString())
        .Hint("copy it with CREATE TABLE ... AS SELECT");
  }
  return *std::move(table);
}

void RequireFreeName(const Call& call, const TableName& name, Relation kind) {
  const auto other = call.catalog.names().Find(name);
  if (!other) return;
  throw Error(ErrorKind::kAlreadyExists, "{} {}already exists: {}", Word(other->is_view),
              other->is_view == (kind == Relation::kView) ? "" : "with same name ",
              other->name.ToString());
}

TableName NewName(Call& call, Relation kind, bool may_replace) {
  TableName name{RequireNamespace(call, call.space()), call.Body().at("name")};
  CheckNewName(name);
  if (!call.done && !may_replace) RequireFreeName(call, name, kind);
  return name;
}

// The token is the last name of the page, so that changes between pages skip nothing.
Json KeepPage(const Call& call, std::vector<std::string>& names) {
  const auto size = static_cast<size_t>(call.Count("pageSize", 1000));
  const auto token = call.Query("pageToken");
  if (!token) return nullptr;
  const auto last = FromHex(*token);
  if (!last) throw Invalid("the pageToken is not one that this server gave out");
  names.erase(names.begin(), std::ranges::upper_bound(names, *last));
  if (names.size() <= size) return nullptr;
  names.resize(size);
  return ToHex(names.back());
}

Reply ListRelations(Call& call, Relation kind) {
  const std::string space = RequireNamespace(call, call.space());
  std::vector<std::string> names;
  for (const Pointer& pointer : call.catalog.names().List(space)) {
    if (pointer.is_view == (kind == Relation::kView) && call.catalog.IsIcebergToEngines(pointer))
      names.push_back(pointer.name.name);
  }
  Json reply = {{"next-page-token", KeepPage(call, names)}, {"identifiers", Json::array()}};
  for (const std::string& name : names)
    reply["identifiers"].push_back({{"namespace", Split(space, '.')}, {"name", name}});
  return reply;
}

Reply RenameRelation(Call& call, Relation kind) {
  const TableName from = ParseIdentifier(call.Body().at("source"));
  const TableName to = ParseIdentifier(call.Body().at("destination"));
  call.caller().Require(Privilege::kManage, from);
  call.caller().Require(Privilege::kModify, Securable::Namespace(to.space));
  const Pointer pointer = RequireChangeable(call, from, kind);
  RequireNamespace(call, to.space);
  if (const auto other = call.catalog.names().Find(to)) {
    throw Error(ErrorKind::kAlreadyExists, "Cannot rename {} to {}. {} already exists",
                from.ToString(), to.ToString(), Word(other->is_view));
  }
  call.catalog.names().Rename(pointer, to);
  return {};
}

void BlamingCaller(const std::function<void()>& read) {
  try {
    read();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorrupt && error.kind() != ErrorKind::kNotFound) throw;
    throw Invalid("{}", error.what()).Hint("{}", error.hint());
  }
}

}  // namespace tarn::server
