#include "tarn/maintenance/optimizers.h"

#include <cmath>
#include <ranges>

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/maintenance/clustering.h"

namespace tarn {
namespace {

constexpr std::array<std::string_view, 4> kOptimizerNames = {"compaction", "retention",
                                                             "orphan-file-deletion", "tiering"};
constexpr const char* kEnabledField = "Enabled";
// Marks an optimizer that was deleted, which is off but may be created again.
constexpr const char* kDeletedField = "Deleted";

constexpr auto kOptimizerFields = [] {
  using enum OptimizerType;
  using enum OptimizerField::Kind;
  return std::to_array<OptimizerField>({
      {kCompaction, "Strategy", kStrategy, "auto", property::kCompactionStrategy},
      {kCompaction, "Columns", kColumns, "", property::kCompactionColumns},
      {kCompaction, "MinInputFiles", kCount, "100", property::kDataFileThreshold},
      {kCompaction, "DeleteFileThreshold", kCount, "1", property::kDeleteFileThreshold},
      {kCompaction, "SettleHours", kNumber, "24"},
      {kCompaction, "MinIntervalHours", kNumber, "1"},
      {kCompaction, "TargetFileSizeMB", kPositive, "512", property::kTargetFileSize, kMiB},
      {kRetention, "SnapshotRetentionDays", kNumber, "5", property::kMaxSnapshotAge, kDayMs},
      {kRetention, "SnapshotsToRetain", kCount, "1", property::kMinSnapshots},
      {kRetention, "CleanExpiredFiles", kFlag, "true"},
      {kRetention, "RunRateHours", kPositive, "24"},
      {kOrphans, "OrphanFileRetentionDays", kNumber, "3"},
      {kOrphans, "NonCurrentDays", kNumber, "0"},
      {kOrphans, "RunRateHours", kPositive, "24"},
  });
}();

// What the field takes, if that is not `value`.
std::string Objection(const OptimizerField& field, const std::string& value) {
  const double number = ParseNumber<double>(value).value_or(NAN);
  const bool is_sound = number >= 0 && number < 1e15;
  switch (field.kind) {
    case OptimizerField::kStrategy:
      return value == "auto" || value == "binpack" || value == "sort" || value == "z-order"
                 ? ""
                 : "auto, binpack, sort or z-order";
    case OptimizerField::kFlag: return value == "true" || value == "false" ? "" : "true or false";
    case OptimizerField::kCount:
      return is_sound && number >= 1 && number == std::floor(number) ? ""
                                                                     : "a whole number from 1 up";
    case OptimizerField::kNumber: return is_sound ? "" : "a number from 0 up";
    case OptimizerField::kPositive: return is_sound && number > 0 ? "" : "a number above 0";
    default: return "";
  }
}

std::string FromProperty(const OptimizerField& field, const Properties& properties) {
  if (field.kind == OptimizerField::kColumns) return GetText(properties, field.property, "");
  if (field.kind == OptimizerField::kStrategy)
    return std::string(NameOf(ParseStrategy(GetText(properties, field.property, ""))));
  return fmt::format(
      "{}", std::max<int64_t>(GetNumber(properties, field.property, 0), 1) / field.property_unit);
}

// Other engines count on the time for which the table says that it keeps files.
void KeepAtLeast(Optimizer& optimizer, std::optional<int64_t> least_ms) {
  const bool is_retention = optimizer.type == OptimizerType::kRetention;
  const char* field = is_retention ? "SnapshotRetentionDays" : "OrphanFileRetentionDays";
  Optimizer::Setting& setting = optimizer.settings.at(field);
  if (least_ms &&
      (optimizer.Milliseconds(field) < least_ms || (is_retention && setting.source == "default")))
    setting = {fmt::format("{}", static_cast<double>(*least_ms) / kDayMs), "property"};
}

}  // namespace

std::string NameOf(OptimizerType type) {
  return std::string(kOptimizerNames[std::to_underlying(type)]);
}

OptimizerType ParseOptimizerType(std::string_view name) {
  const auto* found = std::ranges::find(kOptimizerNames, name);
  if (found == kOptimizerNames.end())
    throw Invalid("there is no optimizer of the type \"{}\"", name)
        .Hint("the types are compaction, retention and orphan-file-deletion");
  return static_cast<OptimizerType>(found - kOptimizerNames.begin());
}

std::vector<OptimizerField> FieldsOf(OptimizerType type) {
  std::vector<OptimizerField> fields;
  std::ranges::copy_if(kOptimizerFields, std::back_inserter(fields),
                       [&](const OptimizerField& field) { return field.type == type; });
  if (fields.empty())
    throw Invalid("{} has no optimizer settings", NameOf(type))
        .Hint("the table property tarn.tiering sets it");
  return fields;
}

Optimizer Optimizer::Of(const Catalog& catalog, const Scope& scope, const Table* table,
                        OptimizerType type) {
  const bool is_registered = table != nullptr && table->is_registered();
  Optimizer result{type, !is_registered, is_registered ? "none" : "default"};
  const std::vector<OptimizerField> fields = FieldsOf(type);
  for (const OptimizerField& field : fields)
    result.settings[std::string(field.name)] = {std::string(field.fallback), "default"};
  for (const Scope& each : scope.Lineage() | std::views::reverse) {
    Properties own = catalog.optimizers().Fields(each, NameOf(type));
    if (!own.empty()) result.source = each.kind();
    if (own.contains(kEnabledField)) result.is_enabled = own[kEnabledField] == "true";
    for (const OptimizerField& field : fields) {
      Setting& setting = result.settings.find(field.name)->second;
      if (each.is_table() && !field.property.empty() &&
          table->properties().contains(field.property))
        setting = {FromProperty(field, table->properties()), "property"};
      if (const auto value = own.find(field.name); value != own.end())
        setting = {value->second, each.kind()};
    }
  }
  if (table != nullptr && type != OptimizerType::kCompaction)
    KeepAtLeast(result, table->rules().file_retention_ms);
  return result;
}

bool Optimizer::IsEnabled(const Catalog& catalog, const Table& table, OptimizerType type) {
  for (const Scope& scope : Scope::Of(table).Lineage()) {
    if (Properties own = catalog.optimizers().Fields(scope, NameOf(type));
        own.contains(kEnabledField))
      return own[kEnabledField] == "true";
  }
  return !table.is_registered();
}

double Optimizer::Number(std::string_view field) const {
  return ParseNumber<double>(Text(field)).value();
}

int64_t Optimizer::Milliseconds(std::string_view field) const {
  return Scaled(Number(field), field.ends_with("Days") ? kDayMs : kHourMs);
}

RetentionPolicy Optimizer::retention(const Table& table) const {
  return {.max_snapshot_age_ms = Milliseconds("SnapshotRetentionDays"),
          .min_snapshots = Scaled(Number("SnapshotsToRetain")),
          .max_ref_age_ms = GetNumber(table.properties(), property::kMaxRefAge, INT64_MAX),
          .counts_from_successor = table.rules().file_retention_ms.has_value()};
}

OrphanPolicy Optimizer::orphans() const {
  return {Milliseconds("OrphanFileRetentionDays"), Milliseconds("NonCurrentDays")};
}

void CheckOptimizer(OptimizerType type, const OptimizerChange& change) {
  std::vector<std::string> problems = change.problems;
  std::vector<OptimizerField> known = FieldsOf(type);
  std::vector<std::string> names;
  names.reserve(known.size());
  for (const OptimizerField& field : known) names.emplace_back(field.name);
  known.push_back({type, kEnabledField, OptimizerField::kFlag});
  for (const auto& [name, value] : change.fields) {
    const auto field = std::ranges::find(known, name, &OptimizerField::name);
    if (field == known.end()) {
      problems.push_back(fmt::format("there is no field {}", name));
    } else if (const std::string wanted = value ? Objection(*field, *value) : ""; !wanted.empty()) {
      problems.push_back(fmt::format("{} must be {}, not {}", name, wanted, *value));
    }
  }
  if (!problems.empty())
    throw Invalid("{}", Join(problems, "; "))
        .Hint("the fields of {} are {}", NameOf(type), Join(names, ", "));
}

void ChangeOptimizer(const Catalog& catalog, const Scope& scope, const Table* table,
                     OptimizerType type, const OptimizerChange& change) {
  catalog.caller().Require(Privilege::kManage, scope.on);
  CheckOptimizer(type, change);
  const bool sets =
      change.kind == OptimizerChange::kCreate || change.kind == OptimizerChange::kUpdate;
  if (table != nullptr && sets &&
      !(change.fields.contains(kEnabledField) && change.fields.at(kEnabledField) == "false"))
    table->RequireWritable();
  catalog.Atomically([&] {
    Properties own = catalog.optimizers().Fields(scope, NameOf(type));
    if (change.kind == OptimizerChange::kCreate) {
      if (!own.empty() && !own.contains(kDeletedField)) {
        throw Error(ErrorKind::kAlreadyExists, "{} already has its own {} optimizer",
                    scope.on.ToString(), NameOf(type))
            .Hint("change it with PUT");
      }
      own = {{kEnabledField, "true"}};
    }
    if (change.kind == OptimizerChange::kInherit) own.clear();
    // What a manual vacuum keeps must not shrink because its optimizer went.
    if (change.kind == OptimizerChange::kTurnOff) {
      own[kEnabledField] = "false";
      own[kDeletedField] = "true";
    }
    if (change.kind == OptimizerChange::kUpdate) {
      own.erase(kDeletedField);
      // Setting one for a table that has none is asking for it.
      if (table != nullptr && table->is_registered() &&
          std::ranges::none_of(scope.Lineage(), [&](const Scope& each) {
            return catalog.optimizers().Fields(each, NameOf(type)).contains(kEnabledField);
          }))
        own[kEnabledField] = "true";
    }
    for (const auto& [name, value] : change.fields) {
      if (value) own[name] = *value;
      if (!value) own.erase(name);
    }
    catalog.optimizers().SetFields(scope, NameOf(type), own);
    if (table == nullptr || !sets || type != OptimizerType::kCompaction) return;
    const Optimizer result = Optimizer::Of(catalog, *table, type);
    const Strategy strategy = ParseStrategy(result.Text("Strategy"));
    if (result.is_enabled || change.fields.contains("Columns"))
      Clustering::Of(*table, strategy, result.Text("Columns"));
  });
}

}  // namespace tarn
