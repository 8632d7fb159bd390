#pragma once

// One topic of one pipeline in this process: what has been read, and when it is due. Its lane's
// thread calls it, and it hands the slow work to the workers, one task at a time.
//
// After any failure it drops what it holds and starts again from the table's bookmark, so a topic
// that is stuck takes no memory from the others.

#include <future>

#include "tarn/kafka/fetcher.h"
#include "tarn/kafka/group_member.h"
#include "tarn/pipeline/topic_writer.h"
#include "tarn/pipeline/workers.h"

namespace tarn::pipeline {

class Stream {
 public:
  // What a lane lends to its streams.
  struct Shared {
    Workers& workers;
    kafka::GroupMember& member;
    payload::SchemaCache& schemas;
    // Gathered during a round, since each request to the fetcher takes a while.
    kafka::TopicOffsets to_stop;
    kafka::TopicOffsets to_start;
  };

  Stream(Shared& shared, SpecPtr spec, StreamState state);
  // Waits for its task.
  ~Stream();

  const Spec& spec() const { return *site_.spec; }
  void Take(const kafka::Fetched& fetched);
  // Follows the group's assignment, and starts what is due. `info` is null if the topic is missing,
  // and `trouble` is what keeps the whole lane from working.
  void Tend(const std::set<int32_t>& assigned, const kafka::TopicInfo* info,
            const std::string& trouble, int64_t now_ms);
  // Stops reading for good. True once its task has ended.
  bool Retire();

  int64_t waiting_bytes() const { return buffer_->bytes(); }
  bool is_busy() const { return task_.valid(); }
  // Whether the lane should wait for it.
  bool is_backed_up() const { return is_full() && !is_held_; }
  void Flush();

 private:
  // Behind a full batch the next one only gets a start, so that a backlog does not hold two.
  bool is_full() const {
    return waiting_bytes() >= spec().commit_bytes / (is_busy() && was_full_ ? 16 : 1);
  }
  void HoldIfStuck(int64_t now_ms);
  void Open();
  void Fail();
  bool IsDue(int64_t now_ms) const;
  void StartReading();
  void Close();
  void Collect(int64_t now_ms);
  void Run(const char* cause, std::function<void()> work);
  void Report(const char* state, const std::string& cause, const std::string& error);

  Shared& shared_;
  std::stop_source stop_;
  Site site_;
  std::future<void> task_;
  // The task's while there is one.
  StreamState state_;
  std::unique_ptr<TopicWriter> writer_;
  bool may_be_overwritten_ = false;  // The stored state, by a server that had the topic before.

  bool is_reading_ = false;
  bool was_full_ = false;  // The last batch.
  bool is_held_ = false;   // It is reading, but its partitions are not being fetched.
  bool is_stale_ = true;   // The writer has to be replaced.
  bool is_halted_ = false;
  bool has_fetch_failed_ = false;
  std::string topic_id_;  // As last surveyed.
  std::set<int32_t> partitions_;
  Offsets next_;
  Offsets ends_;  // Of the partitions that have moved since the last flush.
  std::shared_ptr<kafka::RecordBuffer> buffer_;
  std::optional<Error> failure_;
  std::optional<int32_t> out_of_range_;  // The partition, if that is the failure.
  std::string trouble_cause_;
  int failures_ = 0;
  int64_t retry_ms_ = 0;
  int64_t full_since_ms_ = 0;
  int64_t first_arrival_ms_ = 0;
  int64_t last_commit_ms_ = 0;
  int64_t check_ms_ = 0;
};

}  // namespace tarn::pipeline
