// Another catalog as a top-level namespace. It takes and gives names with that in front, and checks
// no privilege. Only Directory answers from memory. Thread-safe.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "tarn/base/expiring_map.h"
#include "tarn/catalog/actor.h"

namespace tarn {

// All tables of a catalog, as they were last listed.
struct Directory {
  std::vector<Pointer> tables;  // None while it cannot be reached.
  std::string error;
  bool is_pending = false;  // The first listing is still under way.
};

class AttachedCatalog {
 public:
  // It raises the backend's edition whenever its directory changes. Keeps the reference.
  AttachedCatalog(std::string name, RemoteLink link, Backend& backend);

  const std::string& name() const { return name_; }
  Registration registration() const;
  void RequireWritable() const;

  // Its stored name and its properties.
  std::optional<std::pair<std::string, Properties>> FindNamespace(const std::string& space);
  std::vector<std::string> NamespacesBelow(const std::string& space, bool at_any_depth,
                                           const std::stop_token& stop = {});
  // Creates those above it too.
  void CreateNamespace(const std::string& space, const Properties& properties);

  std::vector<Pointer> List(const std::string& space, const std::stop_token& stop = {});
  std::optional<FoundTable> Find(const TableName& name);
  Reservation Reserve(const TableName& name, const std::string& location);
  void Drop(const TableName& name);
  bool takes_files() const { return remote_->takes_files(); }
  iceberg::StoredMetadata Commit(iceberg::TableCommit commit, const std::string& from,
                                 const iceberg::StoredMetadata& next);
  std::vector<std::string> OwnOptimizers(const TableName& name);

  // Has the tables listed again in the background, if it is time.
  void KeepFresh();
  // It does that too. Only the first listing is waited for.
  Directory AllTables(bool waits);
  // Where each of its tables writes, as of the last hour. Throws unless it has heard of all.
  std::map<TableName, std::vector<std::string>> AllFolders();

 private:
  std::string Inner(const std::string& space) const;
  TableName Inner(const TableName& name) const { return {Inner(name.space), name.name}; }
  std::string Outer(const std::string& inner) const { return name_ + "." + inner; }
  Pointer PointerTo(const TableName& inner, const std::string& file) const;
  void RequireAllowed(const TableName& name, const std::string& folder) const;

  // Names the catalog in what `call` throws. After a timeout it throws at once, until a listing
  // has been answered, so that callers do not each wait in turn.
  template <typename Call>
  auto Ask(const Call& call);
  void Relist(const std::stop_token& stop);
  void Note(const Pointer& pointer);

  const std::string name_;
  const std::unique_ptr<RemoteCatalog> remote_;
  const AttachOptions options_;
  Backend& backend_;
  ExpiringMap<std::vector<std::string>> folders_{3600, 1'000'000};

  std::mutex mutex_;
  std::condition_variable listed_;
  std::map<TableName, Pointer> tables_;
  std::string error_;         // Of the last listing.
  bool is_in_doubt_ = false;  // A call has failed since.
  std::optional<Error> silence_;
  std::optional<Stopwatch> since_listing_;
  bool is_listing_ = false;
  std::jthread lister_;
};

}  // namespace tarn
