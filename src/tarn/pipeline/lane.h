#pragma once

// The pipelines that share one consumer group, with its one thread and its two Kafka clients.
// Pipelines that may read the same topic are in different lanes.

#include <mutex>
#include <thread>

#include "tarn/pipeline/stream.h"

namespace tarn::pipeline {

struct LanePlan {
  std::vector<SpecPtr> pipelines;
  // By pipeline and topic.
  std::map<std::pair<std::string, std::string>, StreamState> states;
};

class Lane {
 public:
  // Connects, and runs until it is destroyed. Throws if the cluster's settings cannot be used.
  Lane(Workers& workers, const ClusterSpec& cluster, const std::string& group);

  // Thread-safe.
  void Follow(LanePlan plan);
  void RequestStop() { thread_.request_stop(); }
  // Why it has ended by itself, if it has.
  std::optional<std::string> failure() const {
    return has_failed_ ? std::optional(failure_) : std::nullopt;
  }

 private:
  // The topics that the pipelines ask for, as Kafka has them.
  struct Survey {
    std::map<std::string, kafka::TopicInfo> topics;
    std::string error;
  };

  void Run(const std::stop_token& stop);
  void Read();
  void Tend();
  void TakeSurvey(int64_t now_ms);
  void MatchStreams(bool adds);
  void RelieveMemory();

  Workers& workers_;
  payload::SchemaCache schemas_;
  kafka::GroupMember member_;
  kafka::Fetcher fetcher_;
  Stream::Shared shared_;

  std::mutex mutex_;
  std::optional<LanePlan> next_plan_;
  LanePlan plan_;
  std::optional<Survey> survey_;
  std::future<Survey> surveying_;
  int64_t survey_ms_ = 0;

  std::set<std::string> subscribed_;
  std::map<std::string, std::unique_ptr<Stream>, std::less<>> streams_;
  std::vector<std::unique_ptr<Stream>> retired_;
  bool is_backed_up_ = false;
  std::string failure_;
  std::atomic<bool> has_failed_ = false;
  std::jthread thread_;
};

}  // namespace tarn::pipeline
