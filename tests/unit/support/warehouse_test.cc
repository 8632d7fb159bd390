#include "unit/support/warehouse_test.h"

#include <filesystem>
#include <utility>

#include "tarn/base/units.h"
#include "tarn/storage/local_store.h"

namespace tarn::test {
namespace {

Error Injected() { return {ErrorKind::kUnavailable, "injected fault"}; }

// Like a store whose reply is lost: the object exists, but the caller is told otherwise.
struct LostReplyWriter final : ObjectWriter {
  explicit LostReplyWriter(std::unique_ptr<ObjectWriter> inner) : inner(std::move(inner)) {}
  void Append(std::string_view bytes) override { inner->Append(bytes); }
  void Close() override {
    inner->Close();
    throw Injected();
  }
  std::unique_ptr<ObjectWriter> inner;
};

}  // namespace

void FaultyPointers::Swap(std::span<const PointerSwap> swaps) {
  const auto after = std::exchange(after_swap, nullptr);
  if (const auto before = std::exchange(before_swap, nullptr)) before();
  PointerStore::Swap(swaps);
  if (after) after();
}

std::unique_ptr<ObjectWriter> FaultyStore::Create(const std::string& location) {
  if (before_create) before_create(location);
  if (--writes_until_fault != 0) return ForwardingStore::Create(location);
  if (!fails_after) throw Injected();
  return std::make_unique<LostReplyWriter>(ForwardingStore::Create(location));
}

void FaultyStore::PutIfAbsent(const std::string& location, std::string_view bytes) {
  const auto put = [&] { ForwardingStore::PutIfAbsent(location, bytes); };
  const auto around = std::exchange(around_put, nullptr);
  around ? around(put) : put();
}

std::shared_ptr<ObjectReader> FaultyStore::Open(const std::string& location) {
  ++files_opened;
  data_files_opened += location.ends_with(".parquet");
  return ForwardingStore::Open(location);
}

WarehouseTest::WarehouseTest()
    : folder_(std::filesystem::temp_directory_path() / ("tarn-test-" + NewUuid())),
      store_(std::make_shared<FaultyStore>(MakeLocalStore())),
      engine_({.threads = 2, .memory = 2 * kGiB}) {
  std::filesystem::create_directories(folder_);
  auto pointers = std::make_unique<FaultyPointers>(folder_ + "/catalog.db");
  pointers_ = pointers.get();
  catalog_ = std::make_unique<Catalog>(std::move(pointers), folder_, store_, clock_);
  const auto source = [this](bool) -> Catalog& { return *catalog_; };
  session_ = std::make_unique<sql::Session>(engine_, source);
  other_ = std::make_unique<sql::Session>(engine_, source);
  Sql("CREATE DATABASE db");
}

WarehouseTest::~WarehouseTest() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

Error WarehouseTest::Failure(const std::string& script) {
  try {
    Sql(script);
  } catch (const Error& error) {
    return error;
  }
  ADD_FAILURE() << "no error from: " << script;
  return Invalid("no error");
}

std::set<std::string> WarehouseTest::Files() {
  std::set<std::string> files;
  for (const ObjectInfo& file : store_->List(folder_ + "/db")) files.insert(file.location);
  return files;
}

}  // namespace tarn::test
