// Scan planning for REST clients. A plan is made at once, and kept so that it can be read in pages.
#include "tarn/base/crypto.h"
#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/iceberg/rest_scan.h"
#include "tarn/server/iceberg_names.h"

namespace tarn::server {
namespace {

using iceberg::RestScan;

constexpr size_t kPageSize = 1000;

std::string KeyOf(const FoundTable& table, const std::string& plan) {
  return table.location() + "\n" + plan;
}

Json FirstPage(const RestScan& scan, const std::string& plan) {
  Json reply = scan.Page(0, kPageSize);
  reply["status"] = "completed";
  for (size_t first = kPageSize; first < scan.size(); first += kPageSize)
    reply["plan-tasks"].push_back(fmt::format("{}:{}", plan, first));
  return reply;
}

std::shared_ptr<const RestScan> MakePlan(const Call& call, const FoundTable& found,
                                         const Json& request) {
  const TablePtr table = call.catalog.AsIceberg(found);
  return std::make_shared<const RestScan>(dynamic_cast<const iceberg::IcebergTable&>(*table),
                                          request);
}

void KeepPlan(const Call& call, const std::string& key,
              const std::shared_ptr<const RestScan>& scan) {
  call.services.plans.Put(key, scan, static_cast<int64_t>(scan->size()) + 10);
}

// Pages go by position, and a filter may name another column by the time it is planned again.
std::string DigestOf(const RestScan& scan) {
  std::string paths;
  for (const FileTask& task : scan.tasks()) paths += task.file->path;
  return ToHex(Sha256(paths));
}

// The request with its snapshot, from which another server gets the same plan.
Json Pinned(Json request, const FoundTable& table) {
  const auto head = table.stored.metadata->Head(kMainBranch);
  if (head && request["snapshot-id"].is_null() && request["end-snapshot-id"].is_null())
    request.update({{"snapshot-id", *head}, {"use-snapshot-schema", false}});
  return request;
}

std::shared_ptr<const RestScan> RequirePlan(const Call& call, const std::string& plan,
                                            const char* error_type) {
  const FoundTable table = RequireTable(call, call.table());
  const std::string key = KeyOf(table, plan);
  const auto request = call.catalog.notes().Find("plan " + key);
  // It may have been released on another server.
  if (auto scan = call.services.plans.Find(key);
      scan && (request || !call.catalog.database().is_shared()))
    return *std::move(scan);
  if (const Json noted = request ? Json::parse(*request) : Json(); request) {
    if (auto scan = MakePlan(call, table, noted["request"]);
        noted["digest"] == Json(DigestOf(*scan))) {
      KeepPlan(call, key, scan);
      return scan;
    }
  }
  throw HttpError(404, error_type,
                  fmt::format("the plan {} is unknown, or has expired; plan the scan again", plan));
}

Reply Plan(Call& call) {
  const FoundTable found = RequireTable(call, call.table());
  const std::string plan = NewUuid();
  const auto scan = MakePlan(call, found, call.Body());
  KeepPlan(call, KeyOf(found, plan), scan);
  if (call.catalog.database().is_shared())
    call.catalog.notes().Put(
        "plan " + KeyOf(found, plan),
        Dump({{"request", Pinned(call.Body(), found)}, {"digest", DigestOf(*scan)}}),
        kPlanSeconds * int64_t{1000});
  std::vector<std::string> large;
  for (const FileTask& task : scan->tasks()) {
    if (task.file->size >= kSmallestTiered) large.push_back(task.file->path);
  }
  call.services.metrics.NotePlan(scan->tasks());
  call.catalog.NoteReads(found, std::move(large));
  Json reply = FirstPage(*scan, plan);
  reply["plan-id"] = plan;
  return reply;
}

Reply FetchPlan(Call& call) {
  const std::string& plan = call.Parameter("plan-id");
  return FirstPage(*RequirePlan(call, plan, "NoSuchPlanIdException"), plan);
}

Reply CancelPlan(Call& call) {
  const std::string& plan = call.Parameter("plan-id");
  RequirePlan(call, plan, "NoSuchPlanIdException");
  const std::string key = KeyOf(RequireTable(call, call.table()), plan);
  call.services.plans.Erase(key);
  call.catalog.notes().Erase("plan " + key);
  return {};
}

Reply FetchTasks(Call& call) {
  const std::vector<std::string> task = Split(call.Body().at("plan-task").get<std::string>(), ':');
  const auto scan = RequirePlan(call, task[0], "NoSuchPlanTaskException");
  const size_t first = ParseNumber<size_t>(task.back()).value_or(SIZE_MAX);
  if (first >= scan->size())
    throw HttpError(404, "NoSuchPlanTaskException", "the plan has no such task");
  return scan->Page(first, kPageSize);
}

}  // namespace

Routes PlanRoutes() {
  const Rule reads = Rule::OnTable(Privilege::kSelect);
  return {
      {"POST", TablePath("/plan"), "Plan a scan", reads, 200, Plan},
      {"GET", TablePath("/plan/{plan-id}"), "Fetch a plan again", reads, 200, FetchPlan},
      {"DELETE", TablePath("/plan/{plan-id}"), "Release a plan", reads, 204, CancelPlan},
      {"POST", TablePath("/tasks"), "Fetch a further page of a plan", reads, 200, FetchTasks},
  };
}

}  // namespace tarn::server
