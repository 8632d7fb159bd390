#include "tarn/engine/row_deletes.h"

#include <fmt/format.h>

#include "tarn/engine/row_reader.h"

namespace tarn {

bool CopiesOnWrite(const Table& table, std::string_view verb) {
  const WriteRules rules = table.rules();
  return !rules.takes_position_deletes ||
         GetText(table.properties(), fmt::format("write.{}.mode", verb),
                 rules.copies_by_default ? "copy-on-write" : "merge-on-read") != "merge-on-read";
}

void DeleteRows(Engine& engine, const Table& table, std::vector<RowDeletion> deletions,
                const std::function<TableWriter&()>& copy_to, ObjectStore& files, Change& change,
                const std::stop_token& stop) {
  std::optional<RowReader> reader;
  std::erase_if(deletions, [&](const RowDeletion& deletion) {
    ThrowIfStopped(stop);
    const auto& [task, positions] = deletion;
    const bool is_emptied =
        positions.size() + table.DeletedPositions(task).size() == task.file->rows;
    if (!copy_to && !is_emptied) return false;
    change.removed.push_back(task.file);
    if (is_emptied) return true;
    if (!reader) reader.emplace(engine, table, CarriedColumns(table));
    TableWriter& writer = copy_to();
    reader->Read(task, [&](Batch batch) { writer.Append(std::move(batch)); }, {}, &positions);
    return true;
  });
  table.WriteDeletes(deletions, files, change);
}

}  // namespace tarn
