#include "tarn/delta/alterations.h"

#include <ranges>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/delta/proposal.h"
#include "tarn/delta/protocol.h"
#include "tarn/table/schema_evolution.h"

namespace tarn::delta {
namespace {

class Alterer {
 public:
  explicit Alterer(Proposal& next) : next_(next), name_(next.name.ToString()) {}

  // Each returns the name of its operation.
  const char* operator()(const alter::AddColumn& change) {
    if (!change.field.write_default.is_null()) throw Lacks("column defaults");
    Evolve(next_.schema, change, next_.last_id);
    return "ADD COLUMNS";
  }

  const char* operator()(const alter::MergeColumns& change) {
    Evolve(next_.schema, change, next_.last_id);
    return "ADD COLUMNS";
  }

  const char* operator()(const alter::DropColumn& change) {
    Evolve(next_.schema, change);
    return "DROP COLUMNS";
  }

  const char* operator()(const alter::ChangeColumn& change) {
    if (change.write_default && !change.write_default->is_null()) throw Lacks("column defaults");
    Evolve(next_.schema, change, next_.name);
    return change.name ? "RENAME COLUMN" : "CHANGE COLUMN";
  }

  const char* operator()(const alter::ChangePartitioning& change) {
    if (!next_.before.is_blank())
      throw Unsupported("cannot change the partitioning of {}: it is a Delta table with rows",
                        name_)
          .Hint("write it again with CREATE OR REPLACE TABLE");
    if (change.drop &&
        std::erase(next_.partitioning, next_.schema.Get(change.drop->column).id) == 0)
      throw NotFound("{} has no partition field {}", name_, Join(change.drop->column, "."));
    if (change.add) AddPartitionColumn(*change.add);
    return "CHANGE PARTITIONING";
  }

  const char* operator()(const alter::SetClustering& change) {
    next_.clustering = BindClustering(next_.schema, change.columns);
    return "CLUSTER BY";
  }

  const char* operator()(const alter::SetConstraint& change) {
    const std::string key = std::string(setting::kConstraintPrefix) + Lower(change.name);
    if (change.condition.empty()) {
      if (next_.configuration().erase(key) == 0)
        throw NotFound("{} has no constraint {}", name_, change.name);
      return "DROP CONSTRAINT";
    }
    if (!next_.configuration().emplace(key, change.condition).second)
      throw Error(ErrorKind::kAlreadyExists, "{} already has the constraint {}", name_, change.name)
          .Hint("drop it first");
    return "ADD CONSTRAINT";
  }

  const char* operator()(const alter::SetProperties& change) {
    Properties set = change.set;
    TakeTableType(set, kFormat);
    for (const auto& [key, value] : set) SetProperty(SpelledKey(key), value);
    for (const std::string& key : change.unset) {
      if (key == property::kComment) next_.metadata.description.reset();
      if (!IsInternal(SpelledKey(key))) next_.configuration().erase(SpelledKey(key));
    }
    return set.empty() ? "UNSET TBLPROPERTIES" : "SET TBLPROPERTIES";
  }

  const char* operator()(const alter::Replace& change) {
    const TableDefinition& definition = change.definition;
    std::erase_if(next_.configuration(), [](const auto& entry) {
      return entry.first.starts_with(setting::kConstraintPrefix);
    });
    (*this)(alter::SetProperties{definition.properties});
    next_.is_replaced = true;
    next_.annotations.clear();
    next_.schema.fields = definition.columns;
    AssignFieldIds(next_.schema.fields, next_.last_id);
    ForEachField(next_.schema.fields, [&](const Field& field) {
      if (!field.write_default.is_null()) throw Lacks("column defaults");
    });
    next_.partitioning.clear();
    for (const Term& term : definition.partitioning) AddPartitionColumn(term);
    (*this)(alter::SetClustering{definition.clustering});
    return "REPLACE TABLE";
  }

  const char* operator()(const alter::SetIdentifiers&) { throw Lacks("identifier fields"); }
  const char* operator()(const alter::SetSortOrder&) {
    throw Lacks("sort order").Hint("use CLUSTER BY");
  }
  const char* operator()(const auto&) {
    throw Lacks("branches or tags").Hint("use its version numbers");
  }

 private:
  Error Lacks(std::string_view what) const {
    return Unsupported("{} is a Delta table, which has no {}", name_, what);
  }

  // A copy of a table's properties has these, and they mean nothing elsewhere.
  static bool IsInternal(std::string_view key) {
    return key == setting::kMaxColumnId || key == setting::kTimestampsSinceMs ||
           key == setting::kTimestampsSinceVersion;
  }

  void SetProperty(const std::string& key, const std::string& value) {
    constexpr std::string_view kOfIceberg[] = {property::kFormatVersion, property::kDataPath,
                                               property::kMetadataPath, property::kClusteringIds};
    if (std::ranges::contains(kOfIceberg, key)) throw Lacks(fmt::format("property '{}'", key));
    const auto number = [&] { return GetNumber({{key, value}}, key, 0); };
    if (key == property::kComment) {
      next_.metadata.description = value;
    } else if (key == setting::kReaderVersion) {
      RaiseVersions(next_.protocol, number(), 0);
    } else if (key == setting::kWriterVersion) {
      RaiseVersions(next_.protocol, 0, number());
    } else if (key.starts_with(setting::kFeaturePrefix)) {
      if (!EqualsIgnoreCase(value, "supported") && !EqualsIgnoreCase(value, "enabled"))
        throw Invalid("table property '{}' cannot be '{}'", key, value).Hint("it takes supported");
      RaiseVersions(next_.protocol, 0, 7);
      AddFeature(next_.protocol, key.substr(setting::kFeaturePrefix.size()));
    } else if (!IsInternal(key)) {
      // Not every engine takes these in capitals.
      const bool is_word = key == setting::kMappingMode ||
                           (key.starts_with("delta.") &&
                            (EqualsIgnoreCase(value, "true") || EqualsIgnoreCase(value, "false")));
      next_.configuration()[key] = is_word ? Lower(value) : value;
    }
  }

  void AddPartitionColumn(const Term& term) {
    const Field& column = BindTerm(next_.schema, term);
    if (term.transform.kind != Transform::kIdentity || term.column.size() > 1 ||
        column.type.id == TypeId::kBinary)
      throw Unsupported(
          "a Delta table is partitioned by whole columns that are not nested or binary, and not by "
          "{} of \"{}\"",
          term.transform.Name(), Join(term.column, "."))
          .Hint("use CLUSTER BY, or add a column that holds the value");
    if (std::ranges::contains(next_.partitioning, column.id))
      throw Invalid("the table is already partitioned by \"{}\"", column.name);
    next_.partitioning.push_back(column.id);
  }

  Proposal& next_;
  std::string name_;
};

}  // namespace

Actions Define(const TableDefinition& definition, const TableName& name, const std::string& uuid,
               int64_t now_ms) {
  const Snapshot nothing{.definition = std::make_shared<const Definition>(
                             Protocol(), Metadata{.id = uuid, .created_ms = now_ms})};
  Actions actions = Alter(nothing, alter::Replace{definition}, name);
  actions.protocol = actions.protocol.value_or(Protocol());
  actions.info->operation = "CREATE TABLE";
  return actions;
}

Actions Alter(const Snapshot& snapshot, const Alteration& alteration, const TableName& name) {
  Proposal next(snapshot, name);
  const char* operation = std::visit(Alterer(next), alteration);
  Actions actions = next.Settle();
  actions.info = {operation};
  return actions;
}

}  // namespace tarn::delta
