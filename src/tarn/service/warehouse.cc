#include "tarn/service/warehouse.h"

#include <filesystem>

#include "tarn/base/error.h"
#include "tarn/iceberg/metadata_file.h"
#include "tarn/storage/local_store.h"
#include "tarn/storage/location.h"

namespace tarn {

Warehouse::Warehouse(Settings settings, std::function<void(const std::string&)> notify)
    : folder_(Absolute(settings.warehouse)),
      database_(folder_ + "/catalog.db"),
      notify_(std::move(notify)),
      engine_(settings.resources) {
  if (folder_.empty()) throw Invalid("the warehouse has no path").Hint("give --warehouse a folder");
  if (IsRemote(folder_))
    throw Unsupported("the warehouse {} is not supported yet", folder_).Hint("use a local folder");
  if (settings.catalog.empty()) return;
  constexpr std::string_view kScheme = "sqlite:";
  if (!settings.catalog.starts_with(kScheme) || settings.catalog == kScheme) {
    throw Unsupported("a catalog of the kind \"{}\" is not supported yet",
                      settings.catalog.substr(0, settings.catalog.find(':')))
        .Hint("use sqlite:PATH");
  }
  database_ = Absolute(settings.catalog.erase(0, kScheme.size()));
}

bool Warehouse::exists() const { return catalog_ || std::filesystem::exists(database_); }

std::unique_ptr<Catalog> Warehouse::Open(const std::string& database) const {
  return std::make_unique<Catalog>(std::make_unique<PointerStore>(database), folder_,
                                   MakeLocalStore(), std::make_shared<SystemClock>());
}

Catalog& Warehouse::catalog(bool create) {
  if (catalog_) return *catalog_;
  const bool is_new = !exists();
  if (is_new && !create) {
    throw NotFound("there is no warehouse at {}", folder_)
        .Hint("name yours with --warehouse; `tarn load` or CREATE DATABASE starts a new one");
  }
  for (const std::string& folder : {folder_, ParentOf(database_)}) {
    std::error_code failure;
    if (is_new) std::filesystem::create_directories(folder, failure);
    if (failure)
      throw Error(ErrorKind::kUnavailable, "cannot create the warehouse {}: {}", folder,
                  failure.message());
  }
  catalog_ = Open(database_);
  if (is_new) notify_("created the warehouse " + folder_);
  return *catalog_;
}

std::unique_ptr<sql::Session> Warehouse::OpenSession() {
  return std::make_unique<sql::Session>(engine_, [this](bool create) -> Catalog& {
    if (create || exists()) return catalog(create);
    if (!stand_in_) stand_in_ = Open(":memory:");
    return *stand_in_;
  });
}

OptimizeReport Warehouse::Optimize(const TableName& name, const OptimizeRequest& request,
                                   const std::stop_token& stop) {
  const TableAccess access{[&] { return catalog().LoadTable(name); },
                           [&](const TablePtr& table) { catalog().Commit(table, stop); }};
  return tarn::Optimize(engine_, access, request, stop);
}

CheckReport Warehouse::Check(const TableName& name, bool deep, const std::stop_token& stop) {
  Catalog& tables = catalog();
  TablePtr table;
  try {
    table = tables.LoadTable(name);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorrupt) throw;
    return {.faults = {error.what()}};
  }
  return CheckTable(engine_, *table, deep, stop);
}

Pointer Warehouse::Register(const TableName& name, const std::string& location,
                            RegisterOptions options) {
  if (std::error_code ignored;
      std::filesystem::exists(Absolute(location) + "/_delta_log", ignored)) {
    throw Unsupported("{} is a Delta table, which is not supported yet", location);
  }
  // A wrong location should not leave a new warehouse behind.
  const StorePtr store = MakeLocalStore();
  const std::string file =
      iceberg::ReadMetadata(*store, iceberg::FindMetadataFile(*store, Absolute(location))).file;
  return catalog(true).Register(name, file, options);
}

}  // namespace tarn
