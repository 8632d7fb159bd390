// A folder that follows another. What the follower needs is copied, written or kept, and the rest
// is swept. Only one mirror may work on a folder at a time. Not thread-safe.
#pragma once

#include <map>
#include <set>
#include <stop_token>

#include "tarn/base/error.h"
#include "tarn/storage/object_store.h"

namespace tarn {

// As a store it reaches the follower, in which a file that it creates appears whole or not at all.
class Mirror final : public ForwardingStore {
 public:
  struct Totals {
    int64_t files_copied = 0;
    int64_t bytes_copied = 0;
    int64_t files_deleted = 0;
  };

  // Lists the follower. Both folders are canonical.
  Mirror(StorePtr source, std::string source_folder, StorePtr target, std::string folder,
         int threads, std::stop_token stop);

  const std::string& folder() const { return folder_; }
  // The follower's files, by location.
  const std::map<std::string, ObjectInfo>& files() const { return files_; }
  const Totals& totals() const { return totals_; }

  // Of a canonical location. One outside the source's folder gets a place inside the follower too.
  std::string PlaceOf(const std::string& location) const;

  // Spares the file from the sweep. False if the follower lacks it.
  bool Keep(const std::string& place);
  // Copies those that are missing or cut short. The sizes, by location, save asking the source.
  void Copy(const std::map<std::string, int64_t>& files);
  void Overwrite(const std::string& place, std::string_view bytes) override;
  std::unique_ptr<ObjectWriter> Create(const std::string& place) override;

  void Sweep();

  // For a follower that has commits of its own.
  Error Diverged() const;

 private:
  class WholeWriter;

  // Nothing if it was there already.
  std::optional<int64_t> CopyFile(const std::string& location, int64_t size);

  StorePtr source_;
  std::string source_folder_;
  std::string folder_;
  int threads_;
  std::stop_token stop_;
  std::map<std::string, ObjectInfo> files_;
  std::set<std::string> kept_;
  Totals totals_;
};

}  // namespace tarn
