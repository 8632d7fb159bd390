// An Iceberg REST catalog, as a client.
#include "tarn/base/text.h"
#include "tarn/federation/lent_keys.h"
#include "tarn/iceberg/commit_json.h"
#include "tarn/iceberg/metadata_file.h"
#include "tarn/iceberg/metadata_json.h"

namespace tarn::federation {
namespace {

Json Accepted(Answer answer) {
  if (!answer.is_ok()) throw Refusal(answer);
  return std::move(answer.body);
}

// A catalog with one level of namespaces calls a deeper one a bad request.
bool IsMissing(const Answer& answer, bool is_nested) {
  return answer.status == 404 || (answer.status == 400 && is_nested);
}

class RestCatalog final : public RemoteCatalog {
 public:
  RestCatalog(const CatalogSpec& spec, const std::shared_ptr<S3Service>& own)
      : client_(std::make_shared<RestClient>(spec, own)), keys_(client_, own->endpoint()) {}

  std::vector<std::string> Namespaces(const std::string& parent,
                                      const std::stop_token& stop) override {
    client_->Configuration(stop);
    const std::string prefix = parent.empty() ? "" : parent + ".";
    std::vector<std::string> spaces;
    ForEach(
        parent.empty() ? "/namespaces?" : "/namespaces?parent=" + client_->Encoded(parent) + "&",
        "namespaces", !parent.empty(), stop, [&](const Json& item) {
          const auto levels = item.get<std::vector<std::string>>();
          // Some catalogs ignore the parent. A level with a dot cannot be named in Tarn.
          if (!levels.empty() && !levels.back().contains('.') &&
              Join(levels, ".") == prefix + levels.back())
            spaces.push_back(prefix + levels.back());
        });
    return spaces;
  }

  std::optional<Properties> FindNamespace(const std::string& space) override {
    Answer answer = client_->Send("GET", PathOf(space));
    if (IsMissing(answer, space.contains('.'))) return std::nullopt;
    return iceberg::ParseProperties(iceberg::Items(Accepted(std::move(answer)), "properties"));
  }

  void CreateNamespace(const std::string& space, const Properties& properties) override {
    Accepted(client_->Send("POST", "/namespaces",
                           {{"namespace", Split(space, '.')}, {"properties", properties}}));
  }

  std::map<std::string, std::string> Tables(const std::string& space,
                                            const std::stop_token& stop) override {
    std::map<std::string, std::string> tables;
    ForEach(PathOf(space) + "/tables?", "identifiers", true, stop,
            [&](const Json& item) { tables[item.at("name")]; });
    return tables;
  }

  std::optional<RemoteTable> Load(const TableName& name) override {
    Answer answer = client_->Send("GET", PathOf(name));
    if (IsMissing(answer, name.space.contains('.'))) return std::nullopt;
    const Json reply = Accepted(std::move(answer));
    return Understanding(
        [&] { return RemoteTable{MetadataOf(reply), keys_.For(PathOf(name), reply)}; });
  }

  // The commit that creates the table brings its real schema.
  Reservation Reserve(const TableName& name, const std::string& location) override {
    const Schema schema{.fields = {{1, "placeholder", {TypeId::kLong}}}};
    Json request = {
        {"name", name.name}, {"schema", iceberg::ToJson(schema)}, {"stage-create", true}};
    if (!location.empty()) request["location"] = location;
    Answer answer = client_->Send("POST", PathOf(name.space) + "/tables", request);
    if (answer.status == 400 || answer.status == 406)
      throw Refusal(answer).Hint(
          "if it cannot stage a table, create the table through the catalog itself");
    const Json reply = Accepted(std::move(answer));
    return Understanding([&] {
      const auto metadata =
          iceberg::MetadataFromText(reply.at("metadata").dump(), name.ToString()).metadata;
      return Reservation{metadata->location, metadata->uuid, keys_.For(PathOf(name), reply)};
    });
  }

  void Drop(const TableName& name) override {
    Accepted(client_->Send("DELETE", PathOf(name) + "?purgeRequested=false"));
  }

  bool takes_files() const override { return false; }

  iceberg::StoredMetadata Commit(const iceberg::TableCommit& commit, const std::string& /*from*/,
                                 const iceberg::StoredMetadata& next) override {
    Json request = iceberg::CommitJson(commit, next.metadata->format_version);
    request["identifier"] = {{"namespace", Split(commit.name.space, '.')},
                             {"name", commit.name.name}};
    const Json reply = Accepted(client_->Send("POST", PathOf(commit.name), request));
    try {
      return MetadataOf(reply);
    } catch (const std::exception& failure) {
      throw Error(ErrorKind::kCommitUnknown, "its reply cannot be understood: {}", failure.what());
    }
  }

 private:
  std::string PathOf(const std::string& space) { return "/namespaces/" + client_->Encoded(space); }
  std::string PathOf(const TableName& name) {
    return PathOf(name.space) + "/tables/" + PercentEncode(name.name);
  }

  iceberg::StoredMetadata MetadataOf(const Json& reply) {
    const std::string file = reply.at("metadata-location");
    if (auto known = parsed_.Find(file)) return *std::move(known);
    iceberg::StoredMetadata stored = iceberg::MetadataFromText(reply.at("metadata").dump(), file);
    parsed_.Put(file, stored, std::ssize(*stored.json));
    return stored;
  }

  // `path` ends where a further parameter can follow.
  void ForEach(const std::string& path, const char* list, bool may_be_missing,
               const std::stop_token& stop, const std::function<void(const Json&)>& visit) {
    for (std::string token;;) {
      // Without a token, a catalog has to give all at once, and some do not.
      Answer answer = client_->Send("GET",
                                    token.empty() ? path.substr(0, path.size() - 1)
                                                  : path + "pageToken=" + PercentEncode(token),
                                    nullptr, stop);
      if (may_be_missing && token.empty() && IsMissing(answer, true)) return;
      const Json page = Accepted(std::move(answer));
      token = Understanding([&] {
        std::ranges::for_each(iceberg::Items(page, list), visit);
        return iceberg::Optional<std::string>(page, "next-page-token").value_or("");
      });
      if (token.empty()) return;
    }
  }

  std::shared_ptr<RestClient> client_;
  LentKeys keys_;
  ExpiringMap<iceberg::StoredMetadata> parsed_{600, 16 * kMiB};
};

}  // namespace

std::unique_ptr<RemoteCatalog> ConnectRest(const CatalogSpec& spec,
                                           const std::shared_ptr<S3Service>& own) {
  return std::make_unique<RestCatalog>(spec, own);
}

}  // namespace tarn::federation
