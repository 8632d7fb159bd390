// The optimizers' settings: their fields, their defaults, and how a table inherits them.
#pragma once

#include <map>
#include <optional>
#include <span>

#include "tarn/catalog/catalog.h"
#include "tarn/maintenance/expiry_plan.h"
#include "tarn/maintenance/orphans.h"

namespace tarn {

// Tiering has no settings but the table's properties. It is here because it has runs.
enum class OptimizerType { kCompaction, kRetention, kOrphans, kTiering };
inline constexpr std::array kOptimizerTypes = {OptimizerType::kCompaction,
                                               OptimizerType::kRetention, OptimizerType::kOrphans};
// With tiering, which has runs too.
inline constexpr std::array kRunTypes = {OptimizerType::kCompaction, OptimizerType::kRetention,
                                         OptimizerType::kOrphans, OptimizerType::kTiering};

std::string NameOf(OptimizerType type);
OptimizerType ParseOptimizerType(std::string_view name);

struct OptimizerField {
  enum Kind { kStrategy, kColumns, kFlag, kCount, kNumber, kPositive };

  OptimizerType type;
  std::string_view name;
  Kind kind;
  std::string_view fallback;
  std::string_view property;  // Of the table, which sets it too.
  double property_unit = 1;
};

std::vector<OptimizerField> FieldsOf(OptimizerType type);

// The effective settings of one optimizer.
struct Optimizer {
  struct Setting {
    std::string value;
    std::string source;  // table, property, namespace, catalog or default
  };

  // Each field comes from the nearest of: the scope's own optimizer, the table's properties, the
  // namespaces above it, the catalog and the default. `table` is null for a scope that is no table.
  static Optimizer Of(const Catalog& catalog, const Scope& scope, const Table* table,
                      OptimizerType type);
  static Optimizer Of(const Catalog& catalog, const Table& table, OptimizerType type) {
    return Of(catalog, Scope::Of(table), &table, type);
  }
  // Unlike Of, it does not fail on a bad property.
  static bool IsEnabled(const Catalog& catalog, const Table& table, OptimizerType type);

  const std::string& Text(std::string_view field) const {
    return settings.find(field)->second.value;
  }
  double Number(std::string_view field) const;
  // Of a field that is in days or hours, as its name says.
  int64_t Milliseconds(std::string_view field) const;

  RetentionPolicy retention(const Table& table) const;
  OrphanPolicy orphans() const;

  OptimizerType type;
  bool is_enabled = false;
  std::string source;  // The nearest scope that says anything; `none` for a registered table.
  std::map<std::string, Setting, std::less<>> settings;
};

// A shorter orphan window may delete the files of a writer that has yet to commit.
inline constexpr int64_t kSafeOrphanWindowMs = kDayMs;

struct OptimizerChange {
  enum Kind {
    kCreate,  // Throws kAlreadyExists if the scope has its own.
    kUpdate,
    kTurnOff,
    kInherit,  // Forgets the scope's own settings.
  };

  Kind kind = kUpdate;
  // With `Enabled` among them. Nothing resets a field.
  std::map<std::string, std::optional<std::string>> fields;
  std::vector<std::string> problems;  // That the caller has found already.
};

// Each throws, naming every field that is wrong.
void CheckOptimizer(OptimizerType type, const OptimizerChange& change);
void ChangeOptimizer(const Catalog& catalog, const Scope& scope, const Table* table,
                     OptimizerType type, const OptimizerChange& change);

}  // namespace tarn
