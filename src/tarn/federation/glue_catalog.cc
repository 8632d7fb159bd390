// AWS Glue's Data Catalog, through its own API. It keeps a pointer, and Tarn writes the metadata.
#include "tarn/base/expiring_map.h"
#include "tarn/base/text.h"
#include "tarn/federation/catalog_spec.h"
#include "tarn/federation/glue_table.h"
#include "tarn/iceberg/metadata_file.h"
#include "tarn/iceberg/metadata_json.h"
#include "tarn/storage/s3_delegation.h"
#include "tarn/table/commit_errors.h"

namespace tarn::federation {
namespace {

Error GlueRefusal(const std::string& operation, const Answer& answer) {
  const auto text = [&](const char* key, const char* other) {
    const Json value = answer.body.value(key, answer.body.value(other, Json()));
    return value.is_string() ? value.get<std::string>() : "";
  };
  const std::string type = Split(text("__type", "code"), '#').back();
  const auto refusal = [&](ErrorKind kind) {
    return Error(kind, "{} fails with {}: {}", operation,
                 type.empty() ? fmt::format("the status {}", answer.status) : type,
                 text("Message", "message"));
  };
  if (type == "EntityNotFoundException") return refusal(ErrorKind::kNotFound);
  if (type == "AlreadyExistsException") return refusal(ErrorKind::kAlreadyExists);
  if (type == "ConcurrentModificationException") return refusal(ErrorKind::kConflict);
  if (type == "InvalidInputException" || type == "ValidationException" || answer.status == 413)
    return refusal(ErrorKind::kInvalidInput);
  if (type == "AccessDeniedException" || type == "UnrecognizedClientException" ||
      type == "InvalidSignatureException" || type == "ExpiredTokenException" ||
      answer.status == 403)
    return refusal(ErrorKind::kDenied)
        .Hint("check Tarn's AWS credentials and their policy, and Lake Formation's grants");
  // Glue reports its own timeouts and faults with the status 400 too.
  return refusal(operation.contains("Get") ? ErrorKind::kUnavailable : ErrorKind::kCommitUnknown);
}

bool IsAboutSize(const Error& error) {
  const std::string text = Lower(error.what());
  return error.kind() == ErrorKind::kInvalidInput &&
         (text.contains("size") || text.contains("too large") || text.contains("status 413"));
}

class GlueCatalog final : public RemoteCatalog {
 public:
  GlueCatalog(CatalogSpec spec, const std::shared_ptr<S3Service>& own)
      : spec_(std::move(spec)), own_(own), store_(MakeStore(own)) {}

  std::vector<std::string> Namespaces(const std::string& parent,
                                      const std::stop_token& stop) override {
    std::vector<std::string> names;
    if (!parent.empty()) return names;
    ForEach("GetDatabases", Json::object(), "DatabaseList", stop, [&](const Json& database) {
      if (const std::string name = database.at("Name"); !name.contains('.')) names.push_back(name);
    });
    return names;
  }

  std::optional<Properties> FindNamespace(const std::string& space) override {
    const Json database = space.contains('.') ? Json() : Get("Database", {{"Name", space}});
    if (database.is_null()) return std::nullopt;
    Properties properties = iceberg::ParseProperties(iceberg::Items(database, "Parameters"));
    for (const auto& [member, key] :
         {std::pair("LocationUri", "location"), {"Description", "comment"}}) {
      if (database.value(member, Json()).is_string()) properties[key] = database[member];
    }
    return properties;
  }

  void CreateNamespace(const std::string& space, const Properties& properties) override {
    if (space.contains('.'))
      throw Unsupported("Glue has no namespace inside another, such as {}", space);
    Json input = {{"Name", space}};
    for (const auto& [key, value] : properties)
      (key == "location"  ? input["LocationUri"]
       : key == "comment" ? input["Description"]
                          : input["Parameters"][key]) = value;
    Call("CreateDatabase", {{"DatabaseInput", input}});
  }

  std::map<std::string, std::string> Tables(const std::string& space,
                                            const std::stop_token& stop) override {
    std::map<std::string, std::string> tables;
    try {
      ForEach("GetTables", {{"DatabaseName", space}}, "TableList", stop, [&](const Json& table) {
        if (std::string file = MetadataFileOf(table); !file.empty())
          tables[table.at("Name")] = std::move(file);
      });
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kNotFound) throw;
    }
    return tables;
  }

  std::optional<RemoteTable> Load(const TableName& name) override {
    for (std::string missing;;) {
      const Json table = GetTable(name);
      if (table.is_null()) return std::nullopt;
      const std::string file = MetadataFileOf(table);
      if (file.empty())
        throw Unsupported("{} is not an Iceberg table", name.ToString())
            .Hint("`tarn migrate adopt` makes one of a folder of Parquet files");
      if (auto known = parsed_.Find(file)) return {{*std::move(known)}};
      try {
        return {{Remembered(iceberg::ReadMetadata(*store_, file))}};
      } catch (const Error& error) {
        // Later commits may have deleted the file since the pointer was read.
        if (error.kind() != ErrorKind::kNotFound) throw;
        if (std::exchange(missing, file) == file) throw Corrupt("{}", error.what());
      }
    }
  }

  Reservation Reserve(const TableName& name, const std::string& location) override {
    const std::string uuid = NewUuid();
    if (!location.empty()) return {location, uuid};
    std::string folder = GetText(FindNamespace(name.space).value_or(Properties()), "location", "");
    if (folder.empty() && !spec_.warehouse.empty())
      folder = spec_.warehouse + "/" + PercentEncode(name.space) + ".db";
    if (folder.empty())
      throw Invalid("the database {} has no location for new tables", name.space)
          .Hint("give the table a LOCATION, or attach the catalog with --remote-warehouse");
    while (folder.ends_with('/')) folder.pop_back();
    return {fmt::format("{}/{}-{}", folder, PercentEncode(name.name), uuid), uuid};
  }

  void Drop(const TableName& name) override {
    Call("DeleteTable", {{"DatabaseName", name.space}, {"Name", name.name}});
  }

  bool takes_files() const override { return true; }

  iceberg::StoredMetadata Commit(const iceberg::TableCommit& commit, const std::string& from,
                                 const iceberg::StoredMetadata& next) override {
    const TableName& name = commit.name;
    const Json old = from.empty() ? Json() : GetTable(name);
    Json request = {{"DatabaseName", name.space}};
    if (!from.empty()) {
      if (old.is_null() || MetadataFileOf(old) != from) throw ChangedSinceRead(name);
      if (!old.value("VersionId", Json()).is_string())
        throw Unsupported("{} has no version, so a commit could overwrite another",
                          name.ToString());
      // Without SkipArchive, Glue keeps every version, up to a limit at which all commits fail.
      request.update({{"VersionId", old["VersionId"]}, {"SkipArchive", true}});
    }
    using enum ColumnDetail;
    for (const ColumnDetail detail : {kFull, kNamesAndTypes, kNone}) {
      request["TableInput"] = TableInput(name.name, old, next, detail);
      try {
        Call(from.empty() ? "CreateTable" : "UpdateTable", request);
        break;
      } catch (const Error& error) {
        if (detail == kNone || !IsAboutSize(error)) throw;
      }
    }
    return Remembered(next);
  }

  std::vector<std::string> OwnOptimizers(const TableName& name) override {
    if (auto known = optimizers_.Find(name.ToString())) return *std::move(known);
    std::vector<std::string> enabled;
    try {
      const std::string account = GetTable(name).value("CatalogId", spec_.catalog_id);
      Json entries = Json::array();
      for (const char* type : {"compaction", "retention", "orphan_file_deletion"})
        entries.push_back({{"catalogId", account},
                           {"databaseName", name.space},
                           {"tableName", name.name},
                           {"type", type}});
      for (const Json reply = Send("BatchGetTableOptimizer", {{"Entries", entries}}, {});
           const Json& each : iceberg::Items(reply, "TableOptimizers")) {
        if (each.value(Json::json_pointer("/tableOptimizer/configuration/enabled"), false))
          enabled.push_back(each["tableOptimizer"].at("type"));
      }
    } catch (const std::exception&) {
      enabled.clear();  // It is only for a warning, and needs a permission of its own.
    }
    optimizers_.Put(name.ToString(), enabled);
    return enabled;
  }

 private:
  Json Send(const std::string& operation, const Json& request, const std::stop_token& stop) {
    const std::string region = spec_.region.empty() ? own_->region() : spec_.region;
    HttpCall call{.method = "POST",
                  .url = spec_.uri.empty() ? fmt::format("https://glue.{}.amazonaws.com{}/", region,
                                                         region.starts_with("cn-") ? ".cn" : "")
                                           : spec_.uri + "/",
                  .body = request.dump(),
                  .ca_file = spec_.ca_file,
                  .stop = stop,
                  .has_effects = !operation.contains("Get")};
    call.headers = SignForAws(*own_, "glue", region,
                              {.method = call.method,
                               .uri = call.url,
                               .headers = {{"content-type", {"application/x-amz-json-1.1"}},
                                           {"x-amz-target", {"AWSGlue." + operation}}},
                               .body = call.body});
    Answer answer = Exchange(call);
    if (!answer.is_ok()) throw GlueRefusal(operation, answer);
    return std::move(answer.body);
  }

  Json Call(const std::string& operation, Json request, const std::stop_token& stop = {}) {
    if (!spec_.catalog_id.empty()) request["CatalogId"] = spec_.catalog_id;
    return Send(operation, request, stop);
  }

  // Null if there is none.
  Json Get(const std::string& what, const Json& request) {
    try {
      return Understanding([&] { return Call("Get" + what, request).at(what); });
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kNotFound) throw;
      return nullptr;
    }
  }

  Json GetTable(const TableName& name) {
    return name.space.contains('.')
               ? Json()
               : Get("Table", {{"DatabaseName", name.space}, {"Name", name.name}});
  }

  void ForEach(const std::string& operation, Json request, const char* list,
               const std::stop_token& stop, const std::function<void(const Json&)>& visit) {
    Understanding([&] {
      for (bool has_more = true; has_more;) {
        const Json page = Call(operation, request, stop);
        std::ranges::for_each(page.at(list), visit);
        const std::string token = iceberg::Optional<std::string>(page, "NextToken").value_or("");
        request["NextToken"] = token;
        has_more = !token.empty();
      }
    });
  }

  iceberg::StoredMetadata Remembered(const iceberg::StoredMetadata& stored) {
    parsed_.Put(stored.file, stored, std::ssize(*stored.json));
    return stored;
  }

  const CatalogSpec spec_;
  const std::shared_ptr<S3Service> own_;
  const StorePtr store_;
  ExpiringMap<iceberg::StoredMetadata> parsed_{600, 16 * kMiB};
  ExpiringMap<std::vector<std::string>> optimizers_{300, 10'000};
};

}  // namespace

std::unique_ptr<RemoteCatalog> ConnectGlue(const CatalogSpec& spec,
                                           const std::shared_ptr<S3Service>& own) {
  return std::make_unique<GlueCatalog>(spec, own);
}

}  // namespace tarn::federation
