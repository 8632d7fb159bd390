#include "tarn/catalog/attached_catalog.h"

#include "tarn/catalog/locations.h"
#include "tarn/storage/location.h"

namespace tarn {

AttachedCatalog::AttachedCatalog(std::string name, RemoteLink link, Backend& backend)
    : name_(std::move(name)),
      remote_(std::move(link.remote)),
      options_(std::move(link.options)),
      backend_(backend) {}

template <typename Call>
auto AttachedCatalog::Ask(const Call& call) {
  constexpr double kTimeoutSeconds = 9;
  const Stopwatch watch;
  try {
    std::unique_lock lock(mutex_);
    if (const auto silence = silence_; silence && std::this_thread::get_id() != lister_.get_id()) {
      lock.unlock();
      KeepFresh();
      throw Error(*silence);
    }
    lock.unlock();
    return call();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kUnavailable) {
      const std::scoped_lock lock(mutex_);
      is_in_doubt_ = true;
      if (watch.Seconds() > kTimeoutSeconds) silence_ = error;
    }
    throw error.In("the catalog " + name_);
  }
}

Registration AttachedCatalog::registration() const {
  return {!options_.is_writable, "", true, name_, options_.deletion_delay_ms};
}

void AttachedCatalog::RequireWritable() const {
  if (!options_.is_writable) throw iceberg::ReadOnlyCatalog(name_);
}

std::string AttachedCatalog::Inner(const std::string& space) const {
  return space.substr(std::min(space.size(), name_.size() + 1));
}

Pointer AttachedCatalog::PointerTo(const TableName& inner, const std::string& file) const {
  return {TableName{Outer(inner.space), inner.name}, file, false, registration()};
}

// Otherwise whoever can write to that catalog could read, or have Tarn delete, whatever Tarn
// reaches.
void AttachedCatalog::RequireAllowed(const TableName& name, const std::string& folder) const {
  const auto refuse = [&](std::string_view reason) {
    return Error(ErrorKind::kDenied, "{} keeps files in {}, {}", name.ToString(), folder, reason);
  };
  if (IsWithin(folder, backend_.warehouse) || IsWithin(backend_.warehouse, folder))
    throw refuse("which overlaps Tarn's own warehouse")
        .Hint("give Tarn a --warehouse apart from the tables of other catalogs");
  if (options_.locations.empty() ? !IsRemote(folder) : !IsSafelyWithin(folder, options_.locations))
    throw refuse("which is not among the catalog's locations")
        .Hint("if it may, attach the catalog again with --replace, and that folder in --locations");
  try {
    backend_.pointers->RequireFreeLocation(folder);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInvalidInput) throw;
    throw refuse("which overlaps a table or a tier folder of Tarn's own")
        .Hint("each table needs folders of its own");
  }
}

std::optional<std::pair<std::string, Properties>> AttachedCatalog::FindNamespace(
    const std::string& space) {
  if (space.size() == name_.size()) return {{name_, {}}};
  const std::string inner = Inner(space);
  if (inner.empty()) return std::nullopt;
  auto properties = Ask([&] { return remote_->FindNamespace(inner); });
  if (!properties) return std::nullopt;
  return {{Outer(inner), *std::move(properties)}};
}

std::vector<std::string> AttachedCatalog::NamespacesBelow(const std::string& space,
                                                          bool at_any_depth,
                                                          const std::stop_token& stop) {
  std::vector<std::string> spaces;
  for (const std::string& child : Ask([&] { return remote_->Namespaces(Inner(space), stop); })) {
    spaces.push_back(Outer(child));
    if (!at_any_depth) continue;
    try {
      std::ranges::move(NamespacesBelow(Outer(child), true, stop), std::back_inserter(spaces));
    } catch (const Error& refusal) {
      if (refusal.kind() != ErrorKind::kDenied && refusal.kind() != ErrorKind::kUnsupported) throw;
    }
  }
  std::ranges::sort(spaces);
  return spaces;
}

void AttachedCatalog::CreateNamespace(const std::string& space, const Properties& properties) {
  RequireWritable();
  if (const std::string parent = space.substr(0, space.rfind('.')); !FindNamespace(parent))
    CreateNamespace(parent, {});
  Ask([&] { remote_->CreateNamespace(Inner(space), properties); });
}

std::vector<Pointer> AttachedCatalog::List(const std::string& space, const std::stop_token& stop) {
  std::vector<Pointer> pointers;
  const std::string inner = Inner(space);
  if (inner.empty()) return pointers;
  for (const auto& [table, file] : Ask([&] { return remote_->Tables(inner, stop); }))
    pointers.push_back(PointerTo({inner, table}, file));
  return pointers;
}

std::optional<FoundTable> AttachedCatalog::Find(const TableName& name) {
  const TableName inner = Inner(name);
  if (inner.space.empty() || inner.name.empty()) return std::nullopt;
  auto table = Ask([&] { return remote_->Load(inner); });
  if (!table) return std::nullopt;
  const auto folders =
      OwnFolders(table->stored.metadata->location, table->stored.metadata->properties);
  folders_.Put(Outer(inner.ToString()), folders, 1);
  for (const std::string& folder : folders) RequireAllowed(name, folder);
  FoundTable found{PointerTo(inner, table->stored.file), std::move(table->stored),
                   std::move(table->s3)};
  found.pointer.registration.has_lent_keys = found.s3 != nullptr;
  Note(found.pointer);
  return found;
}

Reservation AttachedCatalog::Reserve(const TableName& name, const std::string& location) {
  RequireWritable();
  if (Inner(name.space).empty())
    throw Invalid("{} names no namespace of the catalog {}", name.ToString(), name_)
        .Hint("write {}.NAMESPACE.{}", name_, name.name);
  Reservation reserved = Ask([&] { return remote_->Reserve(Inner(name), location); });
  RequireAllowed(name, reserved.location);
  return reserved;
}

void AttachedCatalog::Drop(const TableName& name) {
  RequireWritable();
  Ask([&] { remote_->Drop(Inner(name)); });
  const std::scoped_lock lock(mutex_);
  backend_.attached.edition += static_cast<int64_t>(tables_.erase(name));
}

iceberg::StoredMetadata AttachedCatalog::Commit(iceberg::TableCommit commit,
                                                const std::string& from,
                                                const iceberg::StoredMetadata& next) {
  RequireWritable();
  commit.name = Inner(commit.name);
  iceberg::StoredMetadata stored = Ask([&] { return remote_->Commit(commit, from, next); });
  if (from.empty()) {
    const Pointer created = PointerTo(commit.name, "");
    const std::scoped_lock lock(mutex_);
    tables_[created.name] = created;
  }
  Note(PointerTo(commit.name, stored.file));
  return stored;
}

std::vector<std::string> AttachedCatalog::OwnOptimizers(const TableName& name) {
  return remote_->OwnOptimizers(Inner(name));
}

void AttachedCatalog::Note(const Pointer& pointer) {
  const std::scoped_lock lock(mutex_);
  const auto known = tables_.find(pointer.name);
  if (known == tables_.end() || known->second.metadata_file == pointer.metadata_file) return;
  known->second = pointer;
  ++backend_.attached.edition;
}

void AttachedCatalog::Relist(const std::stop_token& stop) {
  std::map<TableName, Pointer> tables;
  std::string error;
  try {
    for (const std::string& space : NamespacesBelow(name_, true, stop)) {
      try {
        for (const Pointer& pointer : List(space, stop)) tables[pointer.name] = pointer;
      } catch (const Error& refusal) {
        // A namespace that Tarn may not list hides no other.
        if (refusal.kind() != ErrorKind::kDenied) throw;
      }
    }
  } catch (const std::exception& failure) {
    error = failure.what();
  }
  const std::scoped_lock lock(mutex_);
  for (auto& [name, pointer] : tables) {
    if (pointer.metadata_file.empty() && tables_.contains(name)) pointer = tables_[name];
  }
  if (error.empty()) {
    tables_ = std::move(tables);
    is_in_doubt_ = false;
    silence_.reset();
  }
  error_ = std::move(error);
  since_listing_.emplace();
  is_listing_ = false;
  ++backend_.attached.edition;
  listed_.notify_all();
}

void AttachedCatalog::KeepFresh() {
  const std::scoped_lock lock(mutex_);
  const int64_t period_ms =
      std::min(options_.refresh_ms, error_.empty() && !is_in_doubt_ ? INT64_MAX : 5000);
  if (!is_listing_ &&
      (!since_listing_ || since_listing_->Seconds() * 1000 >= static_cast<double>(period_ms))) {
    is_listing_ = true;
    lister_ = std::jthread(std::bind_front(&AttachedCatalog::Relist, this));
  }
}

Directory AttachedCatalog::AllTables(bool waits) {
  KeepFresh();
  std::unique_lock lock(mutex_);
  if (waits) listed_.wait(lock, [&] { return since_listing_.has_value(); });
  Directory directory{.error = error_, .is_pending = !since_listing_};
  if (!error_.empty()) return directory;
  for (const auto& [name, pointer] : tables_) directory.tables.push_back(pointer);
  return directory;
}

std::map<TableName, std::vector<std::string>> AttachedCatalog::AllFolders() {
  const Directory directory = AllTables(/*waits=*/true);
  if (!directory.error.empty()) throw Error(ErrorKind::kUnavailable, "{}", directory.error);
  std::map<TableName, std::vector<std::string>> all;
  for (const Pointer& table : directory.tables) {
    try {
      if (!folders_.Find(table.name.ToString())) Find(table.name);
    } catch (const Error& error) {
      // One damaged table does not stop the upkeep of all others.
      if (error.kind() == ErrorKind::kUnavailable) throw;
    }
    if (auto folders = folders_.Find(table.name.ToString())) all[table.name] = *std::move(folders);
  }
  return all;
}

}  // namespace tarn
