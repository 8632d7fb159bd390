#include "tarn/migration/catch_up.h"

#include "tarn/base/text.h"
#include "tarn/service/pipelines.h"

namespace tarn::migration {
namespace {

// `ends` keeps the first end that was seen of each partition.
bool HasReached(const pipeline::TopicStatus& topic, Offsets& ends) {
  int64_t lag_of_unstarted = topic.lag.value_or(0);
  bool has_reached = true;
  for (const auto& [number, committed, end] : topic.partitions) {
    if (!end) continue;
    ends.try_emplace(number, *end);
    if (!committed) continue;
    lag_of_unstarted -= std::max<int64_t>(0, *end - *committed);
    has_reached &= *committed >= ends[number];
  }
  return has_reached && lag_of_unstarted <= 0;
}

}  // namespace

void AwaitPipelines(const Task& task, const TableName& table, int64_t wait_ms) {
  const Pipelines pipelines(task.catalog(), task.reader.engine(), task.reader.stop());
  std::vector<PipelineInfo> writers = pipelines.List();
  std::erase_if(writers,
                [&](const PipelineInfo& info) { return !info.spec->Target().Covers(table); });
  Clock& clock = task.catalog().clock();
  const int64_t deadline_ms = clock.NowMs() + wait_ms;
  std::map<std::pair<std::string, std::string>, Offsets> ends;
  for (bool is_first = true;; is_first = false) {
    pipelines.AddStatus(writers);
    const PipelineInfo* behind = nullptr;
    for (const PipelineInfo& info : writers) {
      const std::string& name = info.spec->name;
      if (!info.status.kafka_error.empty())
        throw Error(ErrorKind::kUnavailable, "cannot tell how far the pipeline {} has come: {}",
                    name, info.status.kafka_error);
      for (const pipeline::TopicStatus& topic : info.status.topics) {
        if (!EqualsIgnoreCase(topic.table.ToString(), table.ToString())) continue;
        if (info.spec->mode != pipeline::Spec::kAppend)
          throw Unsupported(
              "the pipeline {} changes rows, and history would bring back those that it "
              "has deleted",
              name)
              .Hint("load the history first, and declare the pipeline afterwards");
        if (!HasReached(topic, ends[{name, topic.state.topic}])) behind = &info;
      }
    }
    if (behind == nullptr) return;
    if (clock.NowMs() >= deadline_ms || behind->stored.is_paused)
      throw Conflict("the pipeline {} has yet to take records that the history may hold too",
                     behind->spec->name)
          .Hint("nothing was loaded; let `tarn serve` run it, or give a longer --wait");
    if (is_first)
      task.warehouse.Notify(fmt::format("waiting for the pipeline {} to commit what Kafka has now",
                                        behind->spec->name));
    clock.Sleep(std::chrono::milliseconds(500));
    ThrowIfStopped(task.reader.stop());
  }
}

}  // namespace tarn::migration
