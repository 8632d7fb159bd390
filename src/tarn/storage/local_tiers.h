// Local files that lie in another folder, with a symbolic link at their own path.
//
// The file /w/a.parquet in the tier folder /cold is /cold/w/a.parquet.UUID. The name tells whose
// target it is, and is never used twice, so only whoever takes its link away deletes it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tarn/storage/object_store.h"

namespace tarn {

// Of what waits beside a file to take its place.
inline constexpr const char* kMovingExtension = ".moving";

// Whether `target` is one that MoveLocalFile made for `path`.
bool IsTierTarget(const std::string& target, const std::string& path);

// Moves the bytes into `folder`, or with an empty one back to `path`. The path is readable
// throughout, and the file keeps its times, so the move does not count as a read.
void MoveLocalFile(const std::string& path, const std::string& folder);

// Deletes a target, and the partition folders that this empties.
void DeleteTierTarget(const std::string& target);

// Deletes what `folder` holds for the table at `location` that no link leads to, and returns it.
// The last copy of a file that `is_needed` stays.
std::vector<ObjectInfo> SweepTierFolder(const std::string& folder, const std::string& location,
                                        const std::function<bool(const std::string&)>& is_needed,
                                        bool dry_run);

}  // namespace tarn
