// Scan planning for REST clients: their request in, pages of file tasks out.
#pragma once

#include <set>

#include "tarn/iceberg/iceberg_table.h"
#include "tarn/iceberg/schema_json.h"

namespace tarn::iceberg {

class RestScan {
 public:
  // Plans at once. What the filter has that Tarn cannot prune by, it leaves to the client.
  RestScan(const IcebergTable& table, const Json& request);

  size_t size() const { return tasks_.size(); }
  const std::vector<FileTask>& tasks() const { return tasks_; }
  // `file-scan-tasks` and their `delete-files`, of up to `count` tasks.
  Json Page(size_t first, size_t count) const;

 private:
  Json FileJson(const DataFile& file) const;

  PartitionSpecs specs_;
  Json filter_;
  std::set<FieldId> stats_fields_;
  std::vector<FileTask> tasks_;
};

}  // namespace tarn::iceberg
