// The Hudi view of a Delta table. A Hudi reader lists the table's folders, and takes the files
// whose names carry a completed instant and that no commit has replaced. So each writer reserves an
// instant for its names, which is completed after its Delta commit.
#pragma once

#include "tarn/delta/delta_table.h"

namespace tarn::uniform {

inline bool HasHudiView(const delta::DeltaTable& table) {
  return delta::HasView(table.properties(), "hudi");
}

// What Hudi cannot express of the table, or of its change since `before`; empty if nothing.
std::string HudiObstacle(const delta::DeltaTable& table, const delta::DeltaTable* before = nullptr);

// As delta::Views::NameSuffix.
std::string HudiNameSuffix(const delta::DeltaTable& table, Content content);

struct HudiProgress {
  std::optional<int64_t> version;
  std::string obstacle;  // In the version after it. The view has then stopped for good.
};
HudiProgress ReadHudiProgress(const delta::DeltaTable& table);

void UpdateHudiView(const delta::DeltaTable& table);

// The data files that it may read and the table does not.
std::vector<std::string> HudiViewFiles(const delta::DeltaTable& table);

// Deletes the markers of partitions without rows, which would keep their folders.
void SweepHudiMarkers(const delta::DeltaTable& table);

}  // namespace tarn::uniform
