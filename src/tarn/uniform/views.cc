#include "tarn/uniform/views.h"

#include "tarn/base/error.h"
#include "tarn/uniform/hudi_view.h"
#include "tarn/uniform/iceberg_view.h"

namespace tarn::uniform {
namespace {

using delta::DeltaTable;

// The protocol holds a table to Iceberg's rules even without the view.
bool KeepsIcebergRules(const DeltaTable& table) {
  return HasIcebergView(table) || table.definition().IsActive(delta::setting::kIcebergCompat);
}

std::string StatusText(std::optional<int64_t> version, const std::string& obstacle) {
  const std::string reached = version ? fmt::format("version {}", *version) : "not written yet";
  return obstacle.empty() ? reached
                          : fmt::format("stopped{}: {}", version ? " at " + reached : "", obstacle);
}

class Views final : public delta::Views {
 public:
  void Check(const DeltaTable& before, const DeltaTable& after) const override {
    const auto refuse = [&](std::string_view format, const std::string& reason) {
      if (reason.empty()) return;
      throw Unsupported("{} cannot be read as {}: {}", after.name().ToString(), format, reason)
          .Hint("do without that, or without the view, which '{}' asks for",
                delta::setting::kViews);
    };
    const DeltaTable* old = before.state().definition ? &before : nullptr;
    // A view that another engine has stopped does not stop the table.
    if (KeepsIcebergRules(after) &&
        (old == nullptr || !KeepsIcebergRules(*old) || IcebergObstacle(*old).empty()))
      refuse("Iceberg", IcebergObstacle(after, old));
    if (HasHudiView(after) && (old == nullptr || !HasHudiView(*old) || HudiObstacle(*old).empty()))
      refuse("Hudi", HudiObstacle(after, old));
  }

  std::string NameSuffix(const DeltaTable& table, Content content) const override {
    return HasHudiView(table) ? HudiNameSuffix(table, content) : "";
  }

  std::vector<std::string> Files(const DeltaTable& table) const override {
    std::vector<std::string> files;
    if (HasIcebergView(table)) files = IcebergViewFiles(table);
    if (HasHudiView(table)) std::ranges::move(HudiViewFiles(table), std::back_inserter(files));
    return files;
  }

  std::vector<std::pair<std::string, std::string>> Facts(const DeltaTable& table) const override {
    std::vector<std::pair<std::string, std::string>> facts;
    if (HasIcebergView(table))
      facts.emplace_back("iceberg_view",
                         StatusText(IcebergViewVersion(table), IcebergObstacle(table)));
    if (HasHudiView(table)) {
      const HudiProgress progress = ReadHudiProgress(table);
      facts.emplace_back(
          "hudi_view", StatusText(progress.version, progress.obstacle.empty() ? HudiObstacle(table)
                                                                              : progress.obstacle));
    }
    return facts;
  }
};

}  // namespace

std::shared_ptr<const delta::Views> MakeViews() { return std::make_shared<Views>(); }

void UpdateViews(const DeltaTable& table) {
  if (HasIcebergView(table) && IcebergObstacle(table).empty()) UpdateIcebergView(table);
  if (HasHudiView(table) && HudiObstacle(table).empty()) UpdateHudiView(table);
}

void SweepViews(const DeltaTable& table) {
  SweepIcebergView(table);
  SweepHudiMarkers(table);
}

}  // namespace tarn::uniform
