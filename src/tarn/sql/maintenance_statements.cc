// OPTIMIZE and VACUUM.
#include "tarn/base/text.h"
#include "tarn/maintenance/runs.h"
#include "tarn/sql/grammar.h"
#include "tarn/sql/results.h"
#include "tarn/sql/statements.h"

namespace tarn::sql {
namespace {

// `(a, b.c DESC)`, in the form that compaction takes.
std::string ParseKeys(Parser& in) {
  std::vector<std::string> keys;
  in.LooseList([&] {
    std::vector<std::string> path = in.Path();
    for (std::string& name : path) name = QuoteName(name);
    keys.push_back(Join(path, "."));
    for (const char* words : {"ASC", "DESC", "NULLS FIRST", "NULLS LAST"}) {
      if (in.Accept(words)) keys.back() += std::string(" ") + words;
    }
  });
  return Join(keys, ", ");
}

int64_t ParseRetention(Parser& in) {
  const auto count = ParseNumber<double>(in.Peek().source);
  if (in.Peek().kind != Token::kNumber || !count) throw in.Expected("a number of hours");
  in.Take();
  if (in.AcceptAny({"DAYS", "DAY"})) return Scaled(*count, kDayMs);
  if (!in.AcceptAny({"HOURS", "HOUR"})) throw in.Expected("HOURS");
  return Scaled(*count, kHourMs);
}

}  // namespace

Listing OptimizeTable(Context& context, Parser& in) {
  in.Accept("TABLE");
  const TableRef ref = context.ParseRef(in);
  OptimizeRequest request{.branch = ref.branch()};
  if (in.Accept("REWRITE DATA") && in.Accept("USING")) {
    request.strategy = in.Accept("SORT") ? Strategy::kSort : Strategy::kBinpack;
    if (request.strategy == Strategy::kBinpack && !in.AcceptAny({"BIN_PACK", "BINPACK"}))
      throw in.Expected("BIN_PACK or SORT");
    if (request.strategy == Strategy::kSort && (in.Accept("BY") || in.Sees("(")))
      request.columns = ParseKeys(in);
  }
  request.full = in.Accept("FULL");
  if (in.Accept("WHERE"))
    request.where = context.Rewrite(in.Until({"ZORDER BY", "FULL", "INCLUDE COLD"})).text();
  if (request.strategy == Strategy::kAuto && in.Accept("ZORDER BY")) {
    request.strategy = Strategy::kZOrder;
    request.columns = ParseKeys(in);
  }
  request.full |= in.Accept("FULL");
  request.include_cold = in.Accept("INCLUDE COLD");
  in.ExpectEnd();
  Job job(context.engine(), context.catalog(), ref.name, Privilege::kModify, context.stop());
  const OptimizeReport report = Optimize(job, request);
  auto counts = report.Counts();
  if (TierPolicy::Of(job.table()->properties()).mode != TierPolicy::kOff)
    counts.emplace_back("cold_files_skipped", report.cold_skipped.files);
  return CountListing(counts);
}

Listing VacuumTable(Context& context, Parser& in) {
  in.Accept("TABLE");
  const TableName name = context.ParseName(in);
  VacuumRequest request;
  if (in.Accept("RETAIN")) request.retain_ms = ParseRetention(in);
  request.force = in.Accept("FORCE");
  request.dry_run = in.Accept("DRY RUN");
  request.force |= in.Accept("FORCE");
  in.ExpectEnd();
  Job job(context.engine(), context.catalog(), name, Privilege::kManage, context.stop());
  return CountListing(Vacuum(job, request).Counts());
}

}  // namespace tarn::sql
