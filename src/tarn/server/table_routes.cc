// Tables in the Iceberg REST catalog.
#include <algorithm>
#include <set>

#include "tarn/base/crypto.h"
#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/iceberg/metadata_file.h"
#include "tarn/iceberg/rest_json.h"
#include "tarn/server/iceberg_names.h"
#include "tarn/server/storage_routes.h"

namespace tarn::server {
namespace {

using iceberg::StoredMetadata;
using iceberg::TableCommit;

constexpr int64_t kLargestReport = 256 * kKiB;

// The metadata is already text, which is passed on unparsed.
HttpResponse WithMetadata(Json members, const StoredMetadata& stored) {
  members["metadata-location"] = OrNull(stored.file);
  std::string body = Dump(members);
  body.pop_back();
  body.append(R"(,"metadata":)").append(*stored.json) += '}';
  return {200, std::move(body)};
}

std::string TagOf(const StoredMetadata& stored, bool only_refs = false) {
  return Quote(Sha256(stored.file).substr(0, 32) + (only_refs ? "-refs" : ""), '"');
}

HttpResponse Tagged(HttpResponse response, std::string tag) {
  response.headers.emplace_back("ETag", std::move(tag));
  return response;
}

Reply TableResult(const Call& call, const FoundTable& table) {
  return Tagged(WithMetadata(StorageAccess(call, table), table.stored), TagOf(table.stored));
}

std::string WithOnlyRefs(iceberg::TableMetadata table) {
  std::set<SnapshotId> heads;
  for (const auto& [name, ref] : table.refs) heads.insert(ref.snapshot);
  std::erase_if(table.snapshots,
                [&](const auto& snapshot) { return !heads.contains(snapshot->id); });
  return iceberg::ToJsonText(table);
}

template <typename Parse>
TableCommit Parsed(const Parse& parse) {
  TableCommit commit;
  BlamingCaller([&] { commit = parse(); });
  return commit;
}

Reply ListTables(Call& call) { return ListRelations(call, Relation::kTable); }

Reply CreateTable(Call& call) {
  const TableName name = NewName(call, Relation::kTable);
  if (call.done) return TableResult(call, RequireTable(call, name));
  const std::string uuid = NewUuid();
  const TableCommit commit = Parsed([&] {
    return iceberg::ParseCreateTable(name, call.Body(), uuid,
                                     call.catalog.DefaultLocation(name, uuid));
  });
  const FoundTable preview{Pointer{name}, call.catalog.PreviewForEngine(commit)};
  // If no keys can be had, the request fails before it has created anything.
  const Json access = StorageAccess(call, preview);
  if (call.Flag("stage-create")) {
    RememberStaged(call, preview);
    return WithMetadata(access, preview.stored);
  }
  const StoredMetadata stored = call.catalog.CommitForEngine({&commit, 1})[0];
  return Tagged(WithMetadata(access, stored), TagOf(stored));
}

Reply RegisterTable(Call& call) {
  const bool overwrites = call.Flag("overwrite");
  const TableName name = NewName(call, Relation::kTable, overwrites);
  const std::string file = call.Body().at("metadata-location");
  if (!call.done)
    BlamingCaller([&] {
      call.catalog.Register(name, file,
                            {.take_over = true, .revives = true, .overwrites = overwrites});
    });
  return TableResult(call, RequireTable(call, name));
}

Reply LoadTable(Call& call) {
  const std::string snapshots = Lower(call.Query("snapshots").value_or("all"));
  if (snapshots != "all" && snapshots != "refs") throw Invalid("snapshots must be all or refs");
  FoundTable table = RequireTable(call, call.table());
  const std::string tag = TagOf(table.stored, snapshots == "refs");
  if (call.http.Header("if-none-match").contains(tag)) return Tagged({304}, tag);
  if (snapshots == "refs")
    table.stored.json = std::make_shared<std::string>(WithOnlyRefs(*table.stored.metadata));
  return Tagged(WithMetadata(StorageAccess(call, table), table.stored), tag);
}

Reply TableExists(Call& call) {
  RequireRelation(call, call.table(), Relation::kTable);
  return {};
}

TableCommit ParseChange(const Call& call, const TableName& name, const Json& request) {
  call.caller().RequireAny(name);
  TableCommit commit = Parsed([&] { return iceberg::ParseCommit(name, request); });
  if (!commit.creates()) {
    RequireTable(call, name);
    return commit;
  }
  CheckNewName(name);
  commit.name.space = RequireNamespace(call, name.space);
  if (const auto other = call.catalog.names().Find(name); other && !other->is_view)
    throw Error(ErrorKind::kAlreadyExists, "Requirement failed: table already exists: {}",
                name.ToString());
  RequireFreeName(call, name, Relation::kTable);
  // An engine that did not stage the table may leave its location to the catalog.
  commit.updates.insert(
      commit.updates.begin(),
      iceberg::update::SetLocation{call.catalog.DefaultLocation(commit.name, NewUuid())});
  return commit;
}

std::vector<StoredMetadata> CommitAll(const Call& call, std::span<const TableCommit> commits) {
  std::vector<StoredMetadata> stored = call.catalog.CommitForEngine(commits);
  for (size_t i = 0; i < commits.size(); ++i) {
    if (commits[i].creates()) EndStaging(call, stored[i].metadata->location);
  }
  return stored;
}

Reply CommitTable(Call& call) {
  const TableName name = call.table();
  StoredMetadata stored;
  if (call.done) {
    stored = RequireTable(call, name).stored;
  } else if (const TableCommit commit = ParseChange(call, name, call.Body());
             commit.updates.empty()) {
    stored = RequireTable(call, name).stored;
    iceberg::CheckRequirements(commit, stored.metadata.get());
  } else {
    stored = CommitAll(call, {&commit, 1})[0];
  }
  return Tagged(WithMetadata({}, stored), TagOf(stored));
}

Reply CommitTransaction(Call& call) {
  if (!call.Body().at("table-changes").is_array()) throw Invalid("table-changes must be an array");
  std::vector<TableCommit> commits;
  std::set<std::string> names;
  for (const Json& change : call.Body()["table-changes"]) {
    const TableName name = ParseIdentifier(change.at("identifier"));
    if (!names.insert(Lower(name.ToString())).second)
      throw Invalid("the transaction changes {} twice", name.ToString());
    commits.push_back(ParseChange(call, name, change));
  }
  if (!commits.empty()) CommitAll(call, commits);
  return {};
}

Reply DropTable(Call& call) {
  const std::string purge = Lower(call.Query("purgeRequested").value_or("false"));
  if (purge != "true" && purge != "false") throw Invalid("purgeRequested must be true or false");
  call.catalog.DropTable(RequireChangeable(call, call.table(), Relation::kTable).name,
                         purge == "true");
  return {};
}

Reply Unregister(Call& call) {
  if (call.done)
    return WithMetadata({},
                        iceberg::ReadMetadata(*call.services.warehouse.store(), call.done->detail));
  RequireChangeable(call, call.table(), Relation::kTable);
  const FoundTable table = RequireTable(call, call.table());
  call.catalog.names().Remove(table.pointer, Names::Removal::kUnregister);
  return WithMetadata({}, table.stored);
}

Reply RenameTable(Call& call) { return RenameRelation(call, Relation::kTable); }

Reply ReportMetrics(Call& call) {
  const FoundTable table = RequireTable(call, call.table());
  call.Text(kLargestReport);
  if (!call.Body().at("report-type").is_string()) throw Invalid("report-type must be a string");
  call.catalog.records().AddReport(table, Dump(call.Body()));
  return {};
}

}  // namespace

Routes TableRoutes() {
  constexpr std::string_view kByChange =
      "INSERT to append, MANAGE to change retention or discard history, MODIFY for all else";
  const std::string all = NamespacePath("/tables");
  const Rule manages = Rule::OnTable(Privilege::kManage);
  return {
      {"GET", all, "List tables", Rule::SeesNamespace(), 200, ListTables},
      {"POST", all, "Create or stage a table", Rule::OnNamespace(Privilege::kModify), 200,
       CreateTable},
      {"POST", NamespacePath("/register"), "Register a table", Rule::Administrator(), 200,
       RegisterTable},
      {"GET", TablePath(), "Load a table", Rule::AnyOnTable(), 200, LoadTable},
      {"HEAD", TablePath(), "Tell whether a table exists", Rule::AnyOnTable(), 204, TableExists},
      {"POST", TablePath(), "Commit to a table", Rule::AnyOnTable().And(kByChange), 200,
       CommitTable},
      {"DELETE", TablePath(), "Drop or purge a table", manages, 204, DropTable},
      {"POST", TablePath("/unregister"), "Forget a table, and leave its files", manages, 200,
       Unregister},
      {"POST", TablePath("/metrics"), "Report on a scan or commit", Rule::AnyOnTable(), 204,
       ReportMetrics},
      {"POST", "/iceberg/v1/tables/rename", "Rename a table",
       Rule::SignedIn().And("MANAGE on it, and MODIFY on its new namespace"), 204, RenameTable},
      {"POST", "/iceberg/v1/transactions/commit", "Commit to several tables at once",
       Rule::SignedIn().And(kByChange), 204, CommitTransaction},
  };
}

}  // namespace tarn::server
