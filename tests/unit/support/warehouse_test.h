// A warehouse in a temporary folder, whose storage and catalog can be made to fail.
#pragma once

#include <atomic>
#include <functional>
#include <set>

#include <gtest/gtest.h>

#include "support/collector.h"
#include "tarn/base/error.h"
#include "tarn/catalog/catalog.h"

namespace tarn::test {

// Stands still until it is moved, or someone sleeps.
class ManualClock final : public Clock {
 public:
  int64_t NowMs() const override { return now_ms; }
  void Sleep(std::chrono::milliseconds time) override { now_ms += time.count(); }

  // Ahead of the times that files get while a test runs.
  std::atomic<int64_t> now_ms = SystemClock().NowMs() + kHourMs;
};

class FaultyPointers final : public PointerStore {
 public:
  using PointerStore::PointerStore;

  // Each runs once, around the next swap.
  std::function<void()> before_swap;
  std::function<void()> after_swap;

  void Swap(std::span<const PointerSwap> swaps) override;
};

class FaultyStore final : public ForwardingStore {
 public:
  using ForwardingStore::ForwardingStore;

  // The write that brings this to zero fails: before it takes effect, or with `fails_after`, after.
  std::atomic<int> writes_until_fault = -1;
  bool fails_after = false;
  // Runs before each new file, on the writer's thread.
  std::function<void(const std::string&)> before_create;
  // Runs once, in place of the next conditional put, which it is given.
  std::function<void(const std::function<void()>&)> around_put;
  std::atomic<int> data_files_opened = 0;
  std::atomic<int> files_opened = 0;

  std::unique_ptr<ObjectWriter> Create(const std::string& location) override;
  void PutIfAbsent(const std::string& location, std::string_view bytes) override;
  std::shared_ptr<ObjectReader> Open(const std::string& location) override;
};

class WarehouseTest : public testing::Test {
 protected:
  WarehouseTest();
  ~WarehouseTest() override;

  // The last result, with commas between cells. `Other` is a second user.
  Rows Sql(const std::string& script) { return Collect(*session_, script); }
  Rows Other(const std::string& script) { return Collect(*other_, script); }
  // What the script throws; fails the test if it throws nothing.
  Error Failure(const std::string& script);
  std::set<std::string> Files();

  std::string folder_;
  FaultyPointers* pointers_ = nullptr;
  std::shared_ptr<FaultyStore> store_;
  std::shared_ptr<ManualClock> clock_ = std::make_shared<ManualClock>();
  std::unique_ptr<Catalog> catalog_;
  Engine engine_;

 private:
  std::unique_ptr<sql::Session> session_;
  std::unique_ptr<sql::Session> other_;
};

}  // namespace tarn::test
