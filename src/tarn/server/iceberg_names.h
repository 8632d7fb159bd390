// Names as the Iceberg REST specification has them, and what tables and views have in common. The
// errors here are in Iceberg Java's words, which clients and the compatibility kit look for.
#pragma once

#include <string>
#include <vector>

#include "tarn/server/route.h"

namespace tarn::server {

inline std::string NamespacePath(const std::string& rest = "") {
  return "/iceberg/v1/namespaces/{namespace}" + rest;
}
inline std::string TablePath(const std::string& rest = "") {
  return NamespacePath("/tables/{table}" + rest);
}

enum class Relation { kTable, kView };

// From an array of levels.
std::string ParseNamespace(const Json& levels);
TableName ParseIdentifier(const Json& identifier);

// Each returns it as it is stored, or throws a 404.
std::string RequireNamespace(const Call& call, const std::string& space);
Pointer RequireRelation(const Call& call, const TableName& name, Relation kind);
// Also throws for the view of a Delta table.
Pointer RequireChangeable(const Call& call, const TableName& name, Relation kind);
FoundTable RequireTable(const Call& call, const TableName& name);
HttpError Missing(const TableName& name, Relation kind);

// The name that a request gives to a new table or view. Throws a 409 if it is taken.
TableName NewName(Call& call, Relation kind, bool may_replace = false);
void RequireFreeName(const Call& call, const TableName& name, Relation kind);

// Cuts sorted `names` to the page that is asked for, and returns `next-page-token`.
Json KeepPage(const Call& call, std::vector<std::string>& names);

Reply ListRelations(Call& call, Relation kind);
Reply RenameRelation(Call& call, Relation kind);

// Runs `read` on what the caller sent or named, so that damage in it is a 400.
void BlamingCaller(const std::function<void()>& read);

}  // namespace tarn::server
