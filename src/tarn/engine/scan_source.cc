#include "tarn/engine/scan_source.h"

#include "tarn/base/error.h"
#include "tarn/table/pruning.h"

namespace tarn {

const ScanPlan& Scan::plan() const {
  const std::scoped_lock lock(mutex_);
  if (!plan_) plan_ = source_->Plan(filter_);
  return *plan_;
}

std::shared_ptr<Scan> Scan::Narrowed(const Predicate& more) const {
  return source_->ScanWith(
      filter_.op == Predicate::kTrue || filter_ == more ? more : Predicate::All({filter_, more}));
}

ScanSource::ScanSource(Engine& engine, TablePtr table, ReadPoint point,
                       std::optional<ScanPlan> files)
    : engine_(engine),
      table_(std::move(table)),
      point_(std::move(point)),
      fixed_(std::move(files)) {
  if (!fixed_) return;
  for (int64_t number = 0; FileTask& task : fixed_->tasks) {
    // A file may be listed twice, with different deletes. Copies tell its tasks apart.
    if (numbers_.contains(task.file.get())) task.file = std::make_shared<DataFile>(*task.file);
    numbers_[task.file.get()] = number++;
  }
}

std::shared_ptr<Scan> ScanSource::ScanWith(const Predicate& filter) {
  const std::scoped_lock lock(mutex_);

  for (const auto& weak : scans_) {
    if (auto scan = weak.lock(); scan && scan->filter() == filter) return scan;
  }
  auto scan = std::make_shared<Scan>(shared_from_this(), filter);
  scans_.push_back(scan);
  return scan;
}

ScanPlan ScanSource::Plan(const Predicate& filter) const {
  if (!fixed_) return table_->Plan(point_, filter);
  ScanPlan plan{{}, fixed_->total_files, fixed_->total_bytes};
  for (const FileTask& task : fixed_->tasks) {
    if (MightMatch(filter, *task.file, table_->Spec(task.file->spec_id)))
      plan.tasks.push_back(task);
  }
  return plan;
}

int64_t ScanRegistry::Enter(const std::shared_ptr<Scan>& scan) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(scans_, [](const auto& entry) { return entry.second.expired(); });
  for (const auto& [number, known] : scans_) {
    if (known.lock() == scan) return number;
  }
  return scans_.emplace(RandomPositive(), scan).first->first;
}

std::shared_ptr<Scan> ScanRegistry::Find(int64_t number) {
  const std::scoped_lock lock(mutex_);
  auto scan = scans_.contains(number) ? scans_[number].lock() : nullptr;
  if (!scan) throw NotFound("there is no scan {}", number);
  return scan;
}

std::string ScanCall(const std::shared_ptr<Scan>& scan) {
  return fmt::format("tarn_scan({})", scan->source().engine().scans().Enter(scan));
}

}  // namespace tarn
