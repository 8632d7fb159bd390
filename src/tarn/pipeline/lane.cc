#include "tarn/pipeline/lane.h"

#include "tarn/base/clock.h"

namespace tarn::pipeline {

namespace {

constexpr int kRoundMs = 50;
constexpr int64_t kSurveyMs = 5000;

}  // namespace

Lane::Lane(Workers& workers, const ClusterSpec& cluster, const std::string& group)
    : workers_(workers),
      schemas_(cluster.Registry()),
      member_(cluster.ClientSettings(), group),
      fetcher_(cluster.ClientSettings()),
      shared_{workers, member_, schemas_},
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void Lane::Follow(LanePlan plan) {
  const std::scoped_lock lock(mutex_);
  next_plan_ = std::move(plan);
}

void Lane::Run(const std::stop_token& stop) {
  try {
    while (!stop.stop_requested()) {
      Tend();
      Read();
    }
  } catch (const std::exception& failure) {
    failure_ = failure.what();
    has_failed_ = true;
  }
  for (const auto& [topic, stream] : streams_) stream->Retire();
}

// Back-pressure is simply not asking: librdkafka stops fetching once its queue is full.
void Lane::Read() {
  const auto has_room = [&] { return workers_.buffered < workers_.buffer_limit; };
  if (is_backed_up_ || !has_room())
    return SystemClock().Sleep(std::chrono::milliseconds(kRoundMs / 5));
  const Stopwatch watch;
  auto stream = streams_.end();
  for (int count = 1; has_room() && (count % 256 != 0 || watch.Seconds() * 1000 < kRoundMs);
       ++count) {
    const kafka::Fetched* fetched = fetcher_.Poll(0);
    if (fetched == nullptr && watch.Seconds() * 1000 < kRoundMs) fetched = fetcher_.Poll(kRoundMs);
    if (fetched == nullptr) return;
    if (stream == streams_.end() || stream->first != fetched->topic)
      stream = streams_.find(fetched->topic);
    if (stream == streams_.end()) continue;
    stream->second->Take(*fetched);
    if (stream->second->is_backed_up()) return;
  }
}

void Lane::TakeSurvey(int64_t now_ms) {
  if (surveying_.valid() &&
      surveying_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
    Survey survey = surveying_.get();
    // An outage is no reason to leave the group.
    if (!survey.error.empty() && survey_) survey.topics = survey_->topics;
    survey_ = std::move(survey);
    MatchStreams(/*adds=*/true);
  }
  if (surveying_.valid()) return;
  if (const std::scoped_lock lock(mutex_); next_plan_) {
    plan_ = *std::exchange(next_plan_, {});
    survey_ms_ = 0;
    // A pause need not wait for Kafka's answer.
    if (survey_) MatchStreams(/*adds=*/false);
  }
  if (now_ms < survey_ms_) return;
  survey_ms_ = now_ms + kSurveyMs;
  surveying_ = std::async(std::launch::async, [this, pipelines = plan_.pipelines]() -> Survey {
    try {
      return {member_.Describe(TopicsOf(member_, pipelines))};
    } catch (const Error& error) {
      return {{}, error.what()};
    }
  });
}

void Lane::MatchStreams(bool adds) {
  std::map<std::string, SpecPtr> wanted;
  const auto want = [&](const SpecPtr& spec, const std::string& topic) {
    const auto state = plan_.states.find({spec->name, topic});
    if (state == plan_.states.end() || state->second.state != "paused") wanted[topic] = spec;
  };
  for (const SpecPtr& spec : plan_.pipelines) {
    if (!spec->pattern) want(spec, spec->topic);
    for (auto topic = survey_->topics.begin(); spec->pattern && topic != survey_->topics.end();
         ++topic) {
      if (spec->Takes(topic->first)) want(spec, topic->first);
    }
  }
  std::erase_if(streams_, [&](auto& entry) {
    const auto spec = wanted.find(entry.first);
    if (spec != wanted.end() && spec->second->revision == entry.second->spec().revision)
      return false;
    entry.second->Retire();
    retired_.push_back(std::move(entry.second));
    return true;
  });
  if (!adds) return;
  std::set<std::string> topics;
  for (const auto& [topic, spec] : wanted) {
    if (survey_->topics.contains(topic)) topics.insert(topic);
    if (streams_.contains(topic)) continue;
    const auto state = plan_.states.find({spec->name, topic});
    streams_[topic] = std::make_unique<Stream>(shared_, spec,
                                               state != plan_.states.end()
                                                   ? state->second
                                                   : StreamState{spec->name, topic, "", "running"});
  }
  if (topics != subscribed_) member_.Subscribe(subscribed_ = std::move(topics));
}

// The largest buffers go first, since they make the largest files.
void Lane::RelieveMemory() {
  while (workers_.buffered > workers_.buffer_limit / 4 * 3 && workers_.has_free_thread()) {
    Stream* largest = nullptr;
    for (const auto& [topic, stream] : streams_) {
      if (!stream->is_busy() &&
          stream->waiting_bytes() > (largest != nullptr ? largest->waiting_bytes() : 0))
        largest = stream.get();
    }
    // The larger ones may be in another lane, or on their way already.
    if (largest == nullptr || largest->waiting_bytes() * workers_.streams * 2 < workers_.buffered)
      return;
    largest->Flush();
  }
}

void Lane::Tend() {
  const int64_t now_ms = workers_.catalog.clock().NowMs();
  TakeSurvey(now_ms);
  member_.Poll();
  std::erase_if(retired_, [](const auto& stream) { return stream->Retire(); });
  is_backed_up_ = false;
  for (const auto& [topic, stream] : streams_) {
    static const std::set<int32_t> kNone;
    const auto assigned = member_.assignment().find(topic);
    const auto info = survey_->topics.find(topic);
    stream->Tend(assigned != member_.assignment().end() ? assigned->second : kNone,
                 info != survey_->topics.end() ? &info->second : nullptr,
                 survey_->error.empty() ? member_.refusal() : survey_->error, now_ms);
    is_backed_up_ |= stream->is_backed_up();
  }
  RelieveMemory();
  fetcher_.Stop(std::exchange(shared_.to_stop, {}));
  fetcher_.Start(std::exchange(shared_.to_start, {}));
}

}  // namespace tarn::pipeline
