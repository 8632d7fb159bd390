#include "tarn/gitops/resource.h"

#include <set>

#include "tarn/base/text.h"
#include "tarn/catalog/names.h"
#include "tarn/gitops/kinds.h"
#include "tarn/service/pipeline_specs.h"

namespace tarn::gitops {
namespace {

// Of `ingest`, those that are about its table and not its pipeline.
constexpr std::array kTableFields = {"Sensitivity", "Optimizers", "Readers"};

class Expander {
 public:
  Expander(Resources& all, const Declaration& document, std::span<const std::string> clusters,
           Problems& problems)
      : all_(all),
        document_(document),
        spec_(nlohmann::json::parse(document.spec)),
        clusters_(clusters),
        problems_(problems) {}

  void Run() {
    const std::string& kind = document_.kind;
    const std::string& name = document_.name;
    if (kind == kind::kTopic) return AddTopic();
    if (kind == kind::kGrant) return AddGrants();
    if (kind == kind::kTable) {
      problems_.Try("Name", [&] { AddTable(TableName::Parse(name), spec_, false); });
    } else if (kind == kind::kNamespace) {
      problems_.Try("Name", [&] { AddNamespace(name, spec_, false); });
    } else if (std::ranges::contains(Kinds(), kind, &Kind::name)) {
      Add({{kind, name}, name, spec_});
    } else {
      std::vector<std::string> known;
      for (const Kind& each : Kinds()) known.emplace_back(each.name);
      problems_.Add("Kind", fmt::format("it cannot be {}; it takes {}", kind, Join(known, ", ")));
    }
  }

 private:
  void Add(Resource resource) {
    resource.origin = &document_;
    const auto [old, is_new] = all_.try_emplace(resource.key, resource);
    if (is_new) return;
    Resource& other = old->second;
    const auto conflict = [&](std::string_view how) {
      problems_.Add("Name", fmt::format("{} {} is {} {}:{}", resource.key.first, resource.name, how,
                                        other.origin->file, other.origin->line));
    };
    if (!resource.is_implied && !other.is_implied) return conflict("also declared at");
    const Resource& implied = resource.is_implied ? resource : other;
    if (resource.is_implied != other.is_implied
            ? implied.spec.contains("Optimizers") || implied.spec.contains("Sensitivity")
            : resource.spec != other.spec)
      conflict("given settings here and at");
    if (!resource.is_implied) other = std::move(resource);
  }

  void AddNamespace(const std::string& space, const nlohmann::json& spec, bool is_implied) {
    CheckNewNamespace(space);
    Add({{kind::kNamespace, Lower(space)}, space, spec, nullptr, "Spec", is_implied});
  }

  void AddTable(const TableName& table, const nlohmann::json& spec, bool is_implied) {
    CheckNewName(table);
    AddNamespace(table.space, nlohmann::json::object(), true);
    Add({{kind::kTable, Lower(table.ToQuoted())},
         table.ToQuoted(),
         spec,
         nullptr,
         is_implied ? "Spec.Ingest" : "Spec",
         is_implied});
  }

  void AddGrant(const GrantTarget& target, const std::set<std::string>& privileges) {
    const ResourceKey key{kind::kGrant, target.Key()};
    Resource& grant =
        all_.try_emplace(key, key, target.ToString(), nlohmann::json::object(), &document_)
            .first->second;
    auto all = grant.spec.value("Privileges", std::set<std::string>());
    all.insert(privileges.begin(), privileges.end());
    grant.spec["Privileges"] = all;
  }

  void AddGrants() {
    const Form form(spec_, "Spec", problems_, GrantFields());
    GrantTarget target{form.Required("Role")};
    form.Try("Role", [&] { CheckAccessName("role", target.role.empty() ? "unset" : target.role); });
    if (int{form.Has("Table")} + int{form.Has("Namespace")} + int{form.Flag("Warehouse")} != 1)
      form.Fail("", "a grant needs one of table, namespace and `warehouse: true`");
    if (form.Has("Table"))
      form.Try("Table", [&] { target.on = TableName::Parse(form.Text("Table")); });
    if (form.Has("Namespace")) target.on = Securable::Namespace(form.Required("Namespace"));
    if (!form.Has("Privileges")) form.Fail("Privileges", "it is missing");
    std::set<std::string> privileges;
    for (const std::string& word : form.Texts("Privileges"))
      form.Try("Privileges", [&] { privileges.insert(tarn::ToString(ParsePrivilege(word))); });
    if (problems_.all().empty()) AddGrant(target, privileges);
  }

  void AddTopic() {
    const Form form(spec_, "Spec", problems_, TopicFields());
    std::string cluster = form.Text("Cluster");
    if (cluster.empty() && clusters_.size() == 1) cluster = clusters_[0];
    if (!std::ranges::contains(clusters_, cluster))
      return form.Fail("Cluster", clusters_.empty() ? "no KafkaCluster is declared"
                                                    : "it must be one of " + Join(clusters_, ", "));
    if (!IsKafkaName(document_.name, 249))
      return problems_.Add("Name",
                           "a topic's name takes letters, digits, dots, hyphens and underscores");
    nlohmann::json own = nlohmann::json::object();
    for (const char* key : {"Partitions", "ReplicationFactor", "Config"}) {
      if (form.Has(key)) own[key] = form.Get(key);
    }
    const std::string name = cluster + "/" + document_.name;
    Add({{kind::kTopic, name}, name, own});
    if (form.Has("Ingest")) AddIngestion(form.Member("Ingest", IngestFields()), cluster);
  }

  void AddIngestion(const Form& form, const std::string& cluster) {
    if (!problems_.all().empty()) return;
    nlohmann::json pipeline = form.json();
    for (const char* key : kTableFields) pipeline.erase(key);
    pipeline.update({{"Cluster", cluster}, {"Topic", document_.name}});
    const pipeline::SpecPtr spec = ParsePipeline({.name = document_.name, .spec = pipeline.dump()});
    Add({{kind::kPipeline, document_.name}, document_.name, pipeline, nullptr, "Spec.Ingest"});

    const TableName table = spec->TableFor(document_.name);
    nlohmann::json settings = nlohmann::json::object();
    for (const char* key : {"Owner", "Sensitivity", "Optimizers", "Properties"}) {
      if (form.Has(key)) settings[key] = form.Get(key);
    }
    AddTable(table, settings, true);
    const auto grant = [&](const char* field, const std::string& role, Privilege privilege) {
      if (!form.Try(field, [&] { CheckAccessName("role", role); })) return;
      Add({{kind::kRole, role}, role, nlohmann::json::object(), nullptr, "Spec", true});
      AddGrant({role, table}, {tarn::ToString(privilege)});
    };
    if (!spec->owner.empty()) grant("Owner", spec->owner, Privilege::kManage);
    for (const std::string& role : form.Texts("Readers"))
      grant("Readers", role, Privilege::kSelect);
  }

  Resources& all_;
  const Declaration& document_;
  const nlohmann::json spec_;
  std::span<const std::string> clusters_;
  Problems& problems_;
};

}  // namespace

GrantTarget GrantTarget::Parse(const std::string& name) {
  const size_t on = name.find(" on ");
  const std::string object = name.substr(on + 4);
  GrantTarget target{name.substr(0, on)};
  if (object.starts_with("table ")) target.on = TableName::Parse(object.substr(6));
  if (object.starts_with("namespace ")) target.on = Securable::Namespace(object.substr(10));
  return target;
}

std::string GrantTarget::ToString() const {
  return role + (on.space.empty()  ? " on warehouse"
                 : on.name.empty() ? " on namespace " + on.space
                                   : " on table " + TableName{on.space, on.name}.ToQuoted());
}

std::string GrantTarget::Key() const {
  return GrantTarget{role, TableName{Lower(on.space), Lower(on.name)}}.ToString();
}

void CheckDocument(const Declaration& document, Problems& problems,
                   const std::function<void(Problems&)>& check) {
  Problems own;
  try {
    own.Try("", [&] { check(own); });
  } catch (const Error& error) {
    throw document.Blame(error);
  }
  for (const Problem& problem : own.all()) {
    auto [place, message] = document.Blame(problem);
    problems.Add(std::move(place), std::move(message));
  }
}

Resources Expand(std::span<const Declaration> documents, std::vector<std::string> clusters,
                 Problems& problems) {
  for (const Declaration& document : documents) {
    if (document.kind == kind::kCluster && !std::ranges::contains(clusters, document.name))
      clusters.push_back(document.name);
  }
  Resources all;
  for (const Declaration& document : documents)
    CheckDocument(document, problems,
                  [&](Problems& own) { Expander(all, document, clusters, own).Run(); });
  return all;
}

const Form::Names& TopicFields() {
  static const Form::Names fields = {"Cluster", "Partitions", "ReplicationFactor", "Config",
                                     "Ingest"};
  return fields;
}

const Form::Names& IngestFields() {
  static const Form::Names fields = [] {
    Form::Names all = PipelineFields();
    std::erase_if(all, [](const std::string& name) {
      return name == "Cluster" || name.starts_with("Topic");
    });
    all.insert(all.end(), kTableFields.begin(), kTableFields.end());
    return all;
  }();
  return fields;
}

const Form::Names& GrantFields() {
  static const Form::Names fields = {"Role", "Privileges", "Table", "Namespace", "Warehouse"};
  return fields;
}

}  // namespace tarn::gitops
