#include "tarn/catalog/metadata_cache.h"

#include "tarn/base/error.h"
#include "tarn/base/ids.h"
#include "tarn/base/units.h"
#include "tarn/iceberg/metadata_file.h"

namespace tarn {

std::optional<FoundTable> MetadataCache::Find(const TableName& name) {
  for (std::string missing;;) {
    const auto pointer = pointers_.Find(name);
    if (!pointer || pointer->is_view || pointer->is_delta()) return std::nullopt;
    {
      const std::scoped_lock lock(mutex_);
      const auto known = latest_.find(pointer->name);
      if (known != latest_.end() && known->second.file == pointer->metadata_file)
        return {{*pointer, known->second}};
    }
    try {
      const auto stored = iceberg::ReadMetadata(*store_, pointer->metadata_file);
      Remember(pointer->name, stored);
      return {{*pointer, stored}};
    } catch (const Error& error) {
      // Later commits may have deleted the file since the pointer was read.
      if (error.kind() != ErrorKind::kNotFound) throw;
      if (missing == pointer->metadata_file) throw Corrupt("{}", error.what());
      missing = pointer->metadata_file;
    }
  }
}

void MetadataCache::Remember(const TableName& name, const iceberg::StoredMetadata& stored) {
  const std::scoped_lock lock(mutex_);
  if (const auto old = latest_.extract(name)) text_bytes_ -= old.mapped().json->size();
  // Evicting at random keeps most of the tables of a sweep that is slightly too large.
  while (text_bytes_ > 32 * kMiB) {
    const auto victim = std::next(latest_.begin(), RandomPositive() % std::ssize(latest_));
    text_bytes_ -= latest_.extract(victim).mapped().json->size();
  }
  text_bytes_ += (latest_[name] = stored).json->size();
}

}  // namespace tarn
