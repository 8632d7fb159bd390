#include "tarn/sql/transaction.h"

#include <algorithm>

#include "tarn/base/text.h"
#include "tarn/maintenance/optimizers.h"

namespace tarn::sql {

TablePtr Transaction::Find(const TableName& name) {
  if (!catalog_->caller().HasAny(name)) return nullptr;
  if (const auto exact = tables_.find(name); exact != tables_.end()) return exact->second;
  if (const auto pointer = catalog_->names().Find(name)) {
    if (pointer->is_view) return nullptr;
    if (const auto seen = tables_.find(pointer->name); seen != tables_.end()) return seen->second;
    const TablePtr table = catalog_->FindTable(pointer->name);
    return table ? tables_[table->name()] = table : nullptr;
  }
  for (const auto& [seen, table] : tables_) {
    if (EqualsIgnoreCase(seen.ToString(), name.ToString())) return table;
  }
  return nullptr;
}

TablePtr Transaction::Load(const TableName& name) {
  if (TablePtr table = Find(name)) return table;
  const TablePtr table = catalog_->LoadTable(name);
  return tables_[table->name()] = table;
}

std::vector<Pointer> Transaction::List(const std::string& space) const {
  std::vector<Pointer> pointers = catalog_->names().List(space);
  for (const TableName& name : staged_) {
    if (name.space == space && !std::ranges::contains(pointers, name, &Pointer::name))
      pointers.push_back({name});
  }
  std::ranges::sort(pointers, {}, &Pointer::name);
  return pointers;
}

void Transaction::Stage(const TablePtr& table) {
  tables_[table->name()] = table;
  staged_.insert(table->name());
  if (!first_staged_ms_) first_staged_ms_ = catalog_->clock().NowMs();
}

void Transaction::StageRead(const Table& table, Change change) {
  if (!is_open_ || !change.read_filter) return;
  change.kind = Change::kRead;
  tables_[table.name()] = table.Stage(std::move(change), nullptr);
}

void Transaction::Commit(const std::stop_token& stop) {
  // Half the shortest window, to allow for clocks that differ.
  constexpr int64_t kLongestMs = kSafeOrphanWindowMs / 2;
  if (first_staged_ms_ && catalog_->clock().NowMs() - *first_staged_ms_ > kLongestMs)
    throw Conflict(
        "the transaction has been open for over {}, and its files may have been deleted as orphans",
        FormatDuration(kLongestMs))
        .Hint("nothing was changed; run it again");
  std::vector<TablePtr> tables;
  tables.reserve(staged_.size());
  for (const TableName& name : staged_) tables.push_back(tables_.at(name));
  catalog_->Commit(tables, stop);
}

}  // namespace tarn::sql
