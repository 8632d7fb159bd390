#include "tarn/engine/open_files.h"

#include <algorithm>

#include <fmt/format.h>

#include "tarn/base/text.h"
#include "tarn/engine/duck_errors.h"

namespace tarn {
namespace {

using duckdb::FileHandle;
using duckdb::idx_t;

constexpr std::string_view kScheme = "tarn://";

struct Handle final : FileHandle {
  Handle(duckdb::FileSystem& system, const std::string& name, duckdb::FileOpenFlags mode,
         std::shared_ptr<ObjectReader> reader)
      : FileHandle(system, name, mode), reader(std::move(reader)) {}
  void Close() override {}

  std::shared_ptr<ObjectReader> reader;
};

class LentFileSystem final : public duckdb::FileSystem {
 public:
  explicit LentFileSystem(std::shared_ptr<OpenFiles> files) : files_(std::move(files)) {}

  std::string GetName() const override { return "Tarn"; }
  bool CanHandleFile(const std::string& name) override { return name.starts_with(kScheme); }

  duckdb::unique_ptr<FileHandle> OpenFile(const std::string& name, duckdb::FileOpenFlags mode,
                                          duckdb::optional_ptr<duckdb::FileOpener>) override {
    return duckdb::make_uniq<Handle>(*this, name, mode,
                                     ForDuck([&] { return files_->Find(name); }));
  }
  void Read(FileHandle& handle, void* out, int64_t length, idx_t offset) override {
    ForDuck(
        [&] { handle.Cast<Handle>().reader->ReadAt(static_cast<int64_t>(offset), length, out); });
    files_->NoteRead(length);
  }
  int64_t GetFileSize(FileHandle& handle) override { return handle.Cast<Handle>().reader->size(); }
  duckdb::timestamp_t GetLastModifiedTime(FileHandle&) override { return duckdb::timestamp_t(0); }
  bool CanSeek() override { return true; }
  // If not, the Parquet reader fetches the chunks of a row group together.
  bool OnDiskFile(FileHandle& handle) override {
    return !handle.Cast<Handle>().reader->is_remote();
  }

 private:
  std::shared_ptr<OpenFiles> files_;
};

}  // namespace

std::string OpenFiles::Lend(const std::shared_ptr<ObjectReader>& reader) {
  const std::scoped_lock lock(mutex_);
  // Names are used again, because DuckDB keeps a record of each that it has seen.
  auto slot = std::ranges::find_if(readers_, [](const auto& lent) { return lent.expired(); });
  if (slot == readers_.end()) slot = readers_.emplace(slot);
  *slot = reader;
  return fmt::format("{}{}", kScheme, slot - readers_.begin());
}

std::shared_ptr<ObjectReader> OpenFiles::Find(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  const size_t slot = ParseNumber<size_t>(name.substr(kScheme.size())).value_or(SIZE_MAX);
  auto reader = slot < readers_.size() ? readers_[slot].lock() : nullptr;
  if (!reader) throw NotFound("there is no file {}", name);
  return reader;
}

duckdb::unique_ptr<duckdb::FileSystem> MakeFileSystem(std::shared_ptr<OpenFiles> files) {
  return duckdb::make_uniq<LentFileSystem>(std::move(files));
}

}  // namespace tarn
