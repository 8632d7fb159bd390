#include "tarn/pipeline/stream.h"

namespace tarn::pipeline {

namespace {

constexpr int64_t kCheckMs = 30'000;
// After a silence or a restart, a commit waits this long for more records to come.
constexpr int64_t kGatherMs = 1000;

std::string WithHint(const std::exception& failure) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  return failure.what() + (error != nullptr && !error->hint().empty() ? "; " + error->hint() : "");
}

bool IsOfKind(const std::exception& failure, ErrorKind kind) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  return error != nullptr && error->kind() == kind;
}

}  // namespace

Stream::Stream(Shared& shared, SpecPtr spec, StreamState state)
    : shared_(shared),
      site_{shared.workers.catalog, shared.workers.engine, shared.schemas,
            std::move(spec),        state.topic,           stop_.get_token()},
      state_(std::move(state)),
      buffer_(std::make_shared<kafka::RecordBuffer>(&shared.workers.buffered)) {
  ++shared_.workers.streams;
}

Stream::~Stream() {
  stop_.request_stop();
  if (task_.valid()) task_.wait();
  --shared_.workers.streams;
}

void Stream::Take(const kafka::Fetched& fetched) {
  const kafka::Record& record = fetched.record;
  const auto next = next_.find(record.partition);
  if (!is_reading_ || failure_) return;
  if (fetched.kind > kafka::Fetched::kEnd) {
    out_of_range_ = fetched.kind == kafka::Fetched::kOutOfRange ? std::optional(record.partition)
                                                                : std::nullopt;
    failure_ = Error(ErrorKind::kUnavailable, "cannot read partition {} of {}: {}",
                     record.partition, site_.topic, fetched.error);
    return;
  }
  if (next == next_.end() || record.offset < next->second) return;
  if (fetched.kind == kafka::Fetched::kRecord) {
    buffer_->Add(record);
    next->second = record.offset + 1;
  } else if (record.offset > std::max<int64_t>(next->second, 0)) {
    // The markers of transactions, and aborted records, have offsets too.
    next->second = record.offset;
  } else {
    return;
  }
  ends_[record.partition] = next->second;
}

void Stream::Report(const char* state, const std::string& cause, const std::string& error) {
  const bool is_news = state_.state != state || (!error.empty() && state_.error != error);
  if (!is_news && !std::exchange(may_be_overwritten_, false)) return;
  StreamState changed = state_;
  changed.state = state;
  changed.cause = cause;
  changed.error = error;
  if (is_news) shared_.workers.observe(changed);
  site_.catalog.pipelines().NoteState(changed, spec().revision);
  state_ = changed;
}

void Stream::Run(const char* cause, std::function<void()> work) {
  task_ = shared_.workers.Submit([this, cause, is_routine = failures_ < 3,
                                  given = std::move(work)]() mutable {
    try {
      // What it holds goes as soon as it has run.
      const auto work = std::move(given);
      ThrowIfStopped(site_.stop);
      work();
    } catch (const Halt& halt) {
      Report("paused", halt.cause(), WithHint(halt));
      throw;
    } catch (const std::exception& failure) {
      if (!site_.stop.stop_requested() && !(is_routine && IsOfKind(failure, ErrorKind::kConflict)))
        Report("retrying", cause, WithHint(failure));
      throw;
    }
  });
}

void Stream::Open() {
  is_stale_ = false;
  // After a fetch has failed, only a commit or a quiet spell shows that fetching works.
  Run("connection", [this, is_proof = !std::exchange(has_fetch_failed_, false)] {
    may_be_overwritten_ = site_.catalog.database().is_shared();
    writer_ = std::make_unique<TopicWriter>(
        site_, [this] { return shared_.member.Describe(site_.topic); }, state_.table_id);
    if (state_.table_id.empty()) {
      StreamState opened = state_;
      opened.table_id = writer_->table_id();
      site_.catalog.pipelines().NoteTable(opened, spec().revision);
      state_ = opened;
    }
    if (is_proof && (state_.cause == "connection" || state_.cause == "topic"))
      Report("running", "", "");
  });
}

void Stream::StartReading() {
  const Bookmark& bookmark = writer_->bookmark();
  kafka::TopicOffsets committed;
  for (const int32_t partition : partitions_) {
    const auto found = bookmark.offsets.find(partition);
    next_[partition] = found != bookmark.offsets.end() ? found->second : kafka::kEarliest;
    if (found != bookmark.offsets.end()) committed[site_.topic].insert(*found);
  }
  // A crash or a resume may have left the group's offsets behind the table's.
  shared_.member.Commit(committed);
  shared_.to_start[site_.topic] = next_;
  last_commit_ms_ = bookmark.time_ms;
  is_reading_ = true;
}

void Stream::Close() {
  if (is_reading_ && !is_held_) shared_.to_stop[site_.topic] = next_;
  is_reading_ = is_held_ = false;
  full_since_ms_ = 0;
  is_stale_ = true;
  next_.clear();
  ends_.clear();
  failure_.reset();
  first_arrival_ms_ = 0;
  buffer_ = std::make_shared<kafka::RecordBuffer>(&shared_.workers.buffered);
}

void Stream::Flush() {
  was_full_ = is_full();
  first_arrival_ms_ = 0;
  last_commit_ms_ = site_.catalog.clock().NowMs();
  Run("delivery", [this, ends = std::exchange(ends_, {}),
                   batch = std::exchange(
                       buffer_, std::make_shared<kafka::RecordBuffer>(&shared_.workers.buffered))] {
    writer_->Write(batch->records(), ends);
    shared_.member.Commit({{site_.topic, ends}});
    Report("running", "", "");
  });
}

void Stream::Collect(int64_t now_ms) {
  if (!task_.valid() || task_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
    return;
  try {
    task_.get();
    if (is_reading_) failures_ = 0;
  } catch (const std::exception& failure) {
    Close();
    is_halted_ = dynamic_cast<const Halt*>(&failure) != nullptr;
    retry_ms_ = now_ms + std::min<int64_t>(int64_t{250} << std::min(failures_++, 7), 30'000);
  }
}

bool Stream::Retire() {
  stop_.request_stop();
  Close();
  Collect(0);
  return !is_busy();
}

void Stream::Fail() {
  has_fetch_failed_ = true;
  Run("connection", [this, error = *std::exchange(failure_, {}), partition = out_of_range_] {
    if (!partition) throw Error(error);
    site_.RequireBookmark(*site_.Reload(state_.table_id), shared_.member.Describe(site_.topic));
    throw Halt("offsets", error.Hint("Kafka has deleted records that the table lacks, or lost some "
                                     "that it has; {} says where to go on",
                                     site_.ResumeFrom(fmt::format("{}:OFFSET", *partition))));
  });
}

// The interval counts from the table's last commit, so restarts cannot put one off for ever.
bool Stream::IsDue(int64_t now_ms) const {
  const int64_t interval = spec().commit_interval_ms;
  return failure_ || is_full() ||
         now_ms >= std::max(last_commit_ms_ + interval,
                            first_arrival_ms_ + std::min(interval, kGatherMs));
}

// Stopping its partitions throws away what was fetched, so at first the whole lane waits instead.
void Stream::HoldIfStuck(int64_t now_ms) {
  if (!is_full()) full_since_ms_ = 0;
  if (is_full() && full_since_ms_ == 0) full_since_ms_ = now_ms;
  const bool is_stuck = is_full() && now_ms - full_since_ms_ > 2000;
  if (std::exchange(is_held_, is_stuck) != is_stuck)
    (is_stuck ? shared_.to_stop : shared_.to_start)[site_.topic] = next_;
}

void Stream::Tend(const std::set<int32_t>& assigned, const kafka::TopicInfo* info,
                  const std::string& trouble, int64_t now_ms) {
  Collect(now_ms);
  if (assigned != partitions_) {
    Close();
    partitions_ = assigned;
  }
  if (!ends_.empty() && first_arrival_ms_ == 0) first_arrival_ms_ = now_ms;
  HoldIfStuck(now_ms);
  if (is_busy() || is_halted_ || now_ms < retry_ms_) return;
  const std::string cause = !trouble.empty() ? "connection" : info == nullptr ? "topic" : "";
  if (std::exchange(trouble_cause_, cause) != cause) {
    Close();
    Run("connection",
        [this, cause, error = trouble.empty() ? kafka::MissingTopic(site_.topic).what() : trouble] {
          cause.empty() ? Report("running", "", "") : Report("retrying", cause, error);
        });
  } else if (!cause.empty() || partitions_.empty()) {
    return;
  } else if (failure_ && ends_.empty()) {
    Fail();
  } else if (std::exchange(topic_id_, info->id) != info->id || is_stale_) {
    Close();
    Open();
  } else if (!is_reading_) {
    StartReading();
    check_ms_ = now_ms + kCheckMs;
  } else if (!ends_.empty()) {
    if (IsDue(now_ms)) Flush();
  } else if (now_ms >= check_ms_) {
    check_ms_ = now_ms + kCheckMs;
    Run("delivery", [this] {
      writer_->Check();
      Report("running", "", "");
    });
  }
}

}  // namespace tarn::pipeline
