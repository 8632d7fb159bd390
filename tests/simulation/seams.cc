#include "simulation/seams.h"

#include "tarn/base/scope_exit.h"

namespace tarn::simulation {
namespace {

// Tarn closes objects on other threads, so their fate is drawn when the first bytes are written.
class FatedWriter final : public ObjectWriter {
 public:
  FatedWriter(std::shared_ptr<Life> life, std::string location)
      : life_(std::move(life)), location_(std::move(location)) {}
  ~FatedWriter() override {
    if (!is_closed_ && !life_->is_over) life_->world.store->TryDelete(location_);
  }

  void Append(std::string_view bytes) override {
    if (!fate_) fate_ = life_->Enter("write", location_, /*writes=*/true);
    const bool is_whole = fate_ == Fault::kNone || fate_ == Fault::kLostReply;
    if (!life_->is_over)
      life_->world.store->Extend(location_, is_whole ? bytes : bytes.substr(0, bytes.size() / 2));
    if (fate_ == Fault::kLateCrash) life_->Leave(*fate_);
  }

  void Close() override {
    is_closed_ = true;
    if (fate_.value_or(Fault::kNone) != Fault::kNone)
      throw Error(ErrorKind::kUnavailable, "cannot close {}: injected fault", location_);
  }

 private:
  std::shared_ptr<Life> life_;
  std::string location_;
  std::optional<Fault> fate_;
  bool is_closed_ = false;
};

class LivedStore final : public ObjectStore {
 public:
  explicit LivedStore(std::shared_ptr<Life> life)
      : life_(std::move(life)), store_(*life_->world.store) {}

  std::shared_ptr<ObjectReader> Open(const std::string& location) override {
    Look("open", location);
    life_->data_reads += location.ends_with(".parquet") && !location.contains("/_delta_log/");
    life_->on_read(location);
    return store_.Open(location);
  }

  std::unique_ptr<ObjectWriter> Create(const std::string& location) override {
    Change("create", location, [&] { store_.PutIfAbsent(location, ""); });
    return std::make_unique<FatedWriter>(life_, location);
  }

  void PutIfAbsent(const std::string& location, std::string_view bytes) override {
    Change("put", location, [&] {
      store_.PutIfAbsent(location, bytes);
      if (location.contains("/_delta_log/") && location.ends_with(".json")) life_->on_commit();
    });
  }

  void Overwrite(const std::string& location, std::string_view bytes) override {
    Change("overwrite", location, [&] {
      life_->on_destroy(location);
      store_.Overwrite(location, bytes);
    });
  }

  void Delete(const std::string& location) override {
    Change("delete", location, [&] {
      life_->on_destroy(location);
      store_.Delete(location);
    });
  }

  std::optional<ObjectInfo> Stat(const std::string& location) override {
    Look("stat", location);
    return store_.Stat(location);
  }

  std::vector<ObjectInfo> ListAfter(const std::string& folder, const std::string& name) override {
    Look("list", folder);
    return store_.ListAfter(folder, name);
  }

  void Move(const std::string& location, const std::string& place) override {
    Change("move", location, [&] { store_.Move(location, place); });
    ++life_->world.tally["files moved"];
  }

 private:
  void Look(std::string_view call, const std::string& location) {
    life_->Leave(life_->Enter(call, location, /*writes=*/false));
  }

  void Change(std::string_view call, const std::string& location,
              const std::function<void()>& effect) {
    const Fault fault = life_->Enter(call, location, /*writes=*/true);
    ++life_->changes;
    // These calls have their whole effect or none.
    if (fault != Fault::kShortWrite) effect();
    life_->Leave(fault);
  }

  std::shared_ptr<Life> life_;
  test::MemoryStore& store_;
};

class LivedDatabase final : public Database {
 public:
  explicit LivedDatabase(std::shared_ptr<Life> life)
      : life_(std::move(life)), database_(*life_->world.database) {}

  const std::string& name() const override { return database_.name(); }
  bool is_shared() const override { return false; }

  std::vector<Values> Run(std::string_view sql, const Values& parameters) override {
    // Inside a transaction nothing has an effect yet.
    const bool writes = life_->transactions == 0 && !sql.starts_with("SELECT");
    const Fault fault = life_->Enter("run", sql.substr(0, 60), writes);
    moves_pointer_ |= sql.starts_with("UPDATE iceberg_tables");
    std::vector<Values> rows = database_.Run(sql, parameters);
    life_->Leave(fault);
    return rows;
  }

  void Transact(const std::function<void()>& work) override {
    if (life_->transactions > 0) return work();
    const Fault fault = life_->Enter("transact", "", /*writes=*/true);
    moves_pointer_ = false;
    database_.Transact([&] {
      ++life_->transactions;
      const ScopeExit end([&] { --life_->transactions; });
      work();
      // The commit fails, and its caller cannot know that.
      if (fault == Fault::kShortWrite) life_->Leave(fault, ErrorKind::kCommitUnknown);
    });
    if (moves_pointer_) life_->on_commit();
    life_->Leave(fault, ErrorKind::kCommitUnknown);
  }

  void Scan(std::span<const std::string> queries, const PageSink& take) override {
    database_.Scan(queries, take);
  }
  int64_t Generation() override { return database_.Generation(); }
  bool HasTable(const std::string& table) override { return database_.HasTable(table); }
  bool HasColumn(const std::string& table, const std::string& column) override {
    return database_.HasColumn(table, column);
  }
  void Define(std::string_view sql) override { database_.Define(sql); }
  std::string Folded(std::string_view expression) const override {
    return database_.Folded(expression);
  }

 private:
  std::shared_ptr<Life> life_;
  Database& database_;
  bool moves_pointer_ = false;
};

class SkewedClock final : public Clock {
 public:
  explicit SkewedClock(std::shared_ptr<Life> life) : life_(std::move(life)) {}

  int64_t NowMs() const override { return life_->world.clock->NowMs() + life_->skew_ms; }
  void Sleep(std::chrono::milliseconds time) override { life_->world.clock->Sleep(time); }

 private:
  std::shared_ptr<Life> life_;
};

}  // namespace

StorePtr StoreOf(std::shared_ptr<Life> life) {
  return std::make_shared<LivedStore>(std::move(life));
}

std::unique_ptr<Database> DatabaseOf(std::shared_ptr<Life> life) {
  return std::make_unique<LivedDatabase>(std::move(life));
}

std::shared_ptr<Clock> ClockOf(std::shared_ptr<Life> life) {
  return std::make_shared<SkewedClock>(std::move(life));
}

}  // namespace tarn::simulation
