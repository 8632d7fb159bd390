#include "tarn/storage/mirror.h"

#include "tarn/base/crypto.h"
#include "tarn/base/resources.h"
#include "tarn/storage/location.h"

namespace tarn {

class Mirror::WholeWriter final : public ObjectWriter {
 public:
  WholeWriter(Mirror& mirror, std::string place) : mirror_(mirror), place_(std::move(place)) {}

  void Append(std::string_view bytes) override { bytes_ += bytes; }
  void Close() override { mirror_.Overwrite(place_, bytes_); }

 private:
  Mirror& mirror_;
  std::string place_;
  std::string bytes_;
};

Mirror::Mirror(StorePtr source, std::string source_folder, StorePtr target, std::string folder,
               int threads, std::stop_token stop)
    : ForwardingStore(Confined(std::move(target), {folder})),
      source_(std::move(source)),
      source_folder_(std::move(source_folder)),
      folder_(std::move(folder)),
      threads_(threads),
      stop_(std::move(stop)) {
  for (ObjectInfo& file : List(folder_)) files_.emplace(file.location, file);
}

std::string Mirror::PlaceOf(const std::string& location) const {
  if (IsWithin(location, source_folder_)) return folder_ + location.substr(source_folder_.size());
  return fmt::format("{}/data/external-{}/{}", folder_, Sha256(ParentOf(location)).substr(0, 16),
                     BaseName(location));
}

bool Mirror::Keep(const std::string& place) {
  kept_.insert(place);
  return files_.contains(place);
}

std::optional<int64_t> Mirror::CopyFile(const std::string& location, int64_t size) {
  const std::string place = PlaceOf(location);
  if (const auto old = files_.find(place); old != files_.end()) {
    if (old->second.size == size) return std::nullopt;
    const auto stored = source_->Stat(location);
    if (!stored) throw NotFound("the file {} is missing", location);
    if (old->second.size == stored->size) return std::nullopt;
    // What a killed copy leaves is shorter. A longer one may be all that is left of the file.
    if (old->second.size > stored->size)
      throw Corrupt("{} is shorter than its copy {}", location, place);
    Delete(place);
  }
  const auto reader = source_->Open(location);
  if (reader->size() < size) throw Corrupt("{} is shorter than its table records", location);
  const auto writer = ForwardingStore::Create(place);
  CopyObject(*reader, *writer, stop_);
  return reader->size();
}

void Mirror::Copy(const std::map<std::string, int64_t>& files) {
  const std::vector<std::pair<std::string, int64_t>> wanted(files.begin(), files.end());
  std::vector<std::optional<int64_t>> copied(wanted.size());
  ParallelFor(wanted.size(), threads_,
              [&](size_t i) { copied[i] = CopyFile(wanted[i].first, wanted[i].second); });
  for (size_t i = 0; i < wanted.size(); ++i) {
    const std::string place = PlaceOf(wanted[i].first);
    kept_.insert(place);
    if (!copied[i]) continue;
    files_[place] = {place, *copied[i]};
    ++totals_.files_copied;
    totals_.bytes_copied += *copied[i];
  }
}

void Mirror::Overwrite(const std::string& place, std::string_view bytes) {
  ThrowIfStopped(stop_);
  ForwardingStore::Overwrite(place, bytes);
  kept_.insert(place);
  files_[place] = {place, std::ssize(bytes)};
  ++totals_.files_copied;
  totals_.bytes_copied += std::ssize(bytes);
}

std::unique_ptr<ObjectWriter> Mirror::Create(const std::string& place) {
  return std::make_unique<WholeWriter>(*this, place);
}

void Mirror::Sweep() {
  std::vector<std::string> unwanted;
  for (const auto& [place, file] : files_) {
    if (!kept_.contains(place)) unwanted.push_back(place);
  }
  DeleteAll(unwanted);
  totals_.files_deleted += std::ssize(unwanted);
  // A folder is named for its partition's values, which may have been erased.
  for (std::string place : unwanted) {
    while ((place = ParentOf(place)).size() > folder_.size()) DeleteIfEmpty(place);
  }
}

Error Mirror::Diverged() const {
  return Conflict("the replica in {} has commits of its own, which replicating would undo", folder_)
      .Hint("nothing was changed; replicate under another name, with --as");
}

}  // namespace tarn
