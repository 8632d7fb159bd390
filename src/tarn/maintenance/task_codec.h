// Rewrite tasks and their results as lines of text, between two processes of one version.
#pragma once

#include "tarn/maintenance/rewrite.h"

namespace tarn {

// What all tasks of a compaction share.
struct TaskContext {
  std::string table;  // As ToPortable gives it.
  int64_t target_size = 0;
  std::pair<Strategy, std::string> order;
};

// Each Decode throws kCorrupt on other text, and the first refuses another version's.
std::string Encode(const TaskContext& context);
TaskContext DecodeContext(const std::string& line);

std::string Encode(const CompactionGroup& group);
CompactionGroup DecodeGroup(const std::string& line);

// A result names its task, so that it cannot pass for that of another.
std::string Encode(const RewrittenFiles& result, const std::string& task);
RewrittenFiles DecodeResult(const std::string& line, const std::string& task);

}  // namespace tarn
