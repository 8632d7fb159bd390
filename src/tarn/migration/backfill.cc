#include "tarn/migration/backfill.h"

#include "tarn/base/crypto.h"
#include "tarn/base/text.h"
#include "tarn/engine/exact_casts.h"
#include "tarn/migration/catch_up.h"
#include "tarn/sql/names.h"
#include "tarn/storage/location.h"
#include "tarn/table/value_codec.h"

namespace tarn::migration {
namespace {

// The bookmark's incarnation is the boundary, and these are its partitions.
enum Progress : int32_t {
  kDepth,  // All from so far below the boundary up to it is loaded.
  kIsComplete,
  kRows,
  kKeys,  // A hash of their names.
};

class Backfiller {
 public:
  Backfiller(const Task& task, const BackfillRequest& request)
      : task_(task),
        request_(request),
        table_(task.catalog().LoadTable(request.table)),
        present_(sql::SqlName(table_->name())) {
    table_->RequireWritable();
    const Source& source = request.source;
    name_ = "backfill-" +
            Sha256(Join(std::array{IsPath(source.from) ? Absolute(source.from) : Lower(source.from),
                                   std::string(Trim(source.select)), Lower(request.column)},
                        "\n"))
                .substr(0, 16);
  }

  BackfillReport Run() {
    const std::optional<Bookmark> earlier = Earlier();
    report_.is_resumed = earlier.has_value();
    if (earlier) stored_ = done_ = earlier->offsets;
    const Relation source = Open(task_, request_.source);
    if (!earlier) AwaitPipelines(task_, table_->name(), request_.wait_ms);
    // From here on, queries see this state of the table.
    table_ = task_.reader.Find(table_->name());
    Bind(source);
    earlier ? Resume(*earlier) : Start();
    report_.until = ToText(type_, boundary_);
    if (Done(kIsComplete) == 0) LoadPieces();
    report_.is_complete = Done(kIsComplete) != 0;
    report_.total_rows = Done(kRows);
    return report_;
  }

 private:
  int64_t Done(Progress what) const { return done_.contains(what) ? done_.at(what) : 0; }

  // After a rollback, the pieces that it has undone are loaded again.
  std::optional<Bookmark> Earlier() {
    std::optional<Bookmark> bookmark = table_->BookmarkOf(name_);
    if (bookmark && bookmark->is_rolled_back) {
      const auto kept = table_->BookmarkOfRows(name_);
      if (!kept)
        throw Conflict("{} was rolled back, and the snapshots that tell how far have expired",
                       table_->name().ToString())
            .Hint("delete the history that it has, and backfill with a --select of other text");
      bookmark->offsets = kept->offsets;
      table_ = task_.catalog().Commit(table_->Stage(
          {.advance = Advance{name_, bookmark->incarnation, {}, kept->offsets, 0, true}}, nullptr));
    }
    return bookmark;
  }

  std::string SqlOf(const std::string& name, const Relation& source,
                    const Field** field = nullptr) const {
    const Schema& schema = table_->schema();
    const FieldPath typed =
        FindByName(schema.fields, name) != nullptr ? FieldPath{name} : Split(name, '.');
    const Field& found = schema.Get(typed);
    if (field != nullptr) *field = &found;
    if (FindByName(source.columns, typed[0]) == nullptr)
      throw Invalid("the history has no column \"{}\"", typed[0]).Hint("give it one with --select");
    return QuotedPath(schema.PathOf(found.id));
  }

  void Bind(const Relation& source) {
    for (const Field& column : source.columns) {
      if (FindByName(table_->schema().fields, column.name) == nullptr)
        throw Invalid("the history has the column \"{}\", which {} lacks", column.name,
                      table_->name().ToString())
            .Hint("rename it or leave it out with --select, or add it with ALTER TABLE");
    }
    history_ = fmt::format("(SELECT {} FROM {})",
                           ExactColumns(source.columns, table_->schema().fields), source.sql);
    const Field* field = nullptr;
    column_ = SqlOf(request_.column, source, &field);
    type_ = field->type;
    if (!type_.is_timestamp() && type_.id != TypeId::kDate && type_.id != TypeId::kInt &&
        type_.id != TypeId::kLong)
      throw Invalid("column \"{}\" is {}, and a boundary is a date, a timestamp or an integer",
                    request_.column, ToString(type_));
    std::vector<std::string> matches;
    matches.reserve(request_.keys.size());
    for (const std::string& key : request_.keys)
      matches.push_back(fmt::format("p.{0} = h.{0}", keys_.emplace_back(SqlOf(key, source))));
    std::ranges::sort(keys_);
    if (!matches.empty())
      is_new_ = fmt::format("NOT EXISTS (FROM {} p WHERE {})", present_, Join(matches, " AND "));
  }

  // The column as the integer that a Value holds.
  std::string Ticks() const {
    if (type_.id == TypeId::kDate) return fmt::format("({} - DATE '1970-01-01')", column_);
    if (!type_.is_timestamp()) return column_;
    return fmt::format("{}({})", type_.has_nanos() ? "epoch_ns" : "epoch_us", column_);
  }

  std::string Literal(int64_t ticks) const {
    return fmt::format("CAST('{}' AS {})", ToText(type_, ticks), SqlType(type_));
  }
  std::string Below(int64_t ticks) const {
    return fmt::format("({0} < {1} OR {0} IS NULL)", column_, Literal(ticks));
  }

  std::optional<int64_t> Number(const std::string& select, const std::string& from,
                                const std::string& where = "true") const {
    const sql::Cell cell =
        task_.reader.Rows(fmt::format("SELECT {} FROM {} h WHERE {}", select, from, where))[0][0];
    return cell ? ParseNumber<int64_t>(*cell) : std::nullopt;
  }

  std::optional<int64_t> FirstPresent() const { return Number("min(" + Ticks() + ")", present_); }

  int64_t GivenBoundary() const {
    const auto value = FromText(type_, request_.until);
    if (!value)
      throw Invalid("\"{}\" is no value of column \"{}\", which is {}", request_.until,
                    request_.column, ToString(type_));
    return value->as<int64_t>();
  }

  void Resume(const Bookmark& earlier) {
    boundary_ = ParseNumber<int64_t>(earlier.incarnation).value();
    if (!request_.until.empty() && GivenBoundary() != boundary_)
      throw Conflict("this backfill began with the boundary {}", ToText(type_, boundary_))
          .Hint("leave out --until to go on with it");
    const int64_t kept = *Number("count(*)", present_, Below(boundary_));
    // As after TRUNCATE.
    if (kept == 0 && Done(kRows) > 0) done_.clear();
    if (done_.empty()) return CheckBoundary(FirstPresent());
    if (Done(kIsComplete) == 0 && Done(kKeys) != KeysHash())
      throw Conflict("this backfill began with other keys")
          .Hint("give the same --key as then, or none if it had none");
    if (kept < Done(kRows))
      report_.warnings.push_back(fmt::format(
          "the table has only {} before the boundary; once it has none, the backfill starts over",
          Counted(kept, "row")));
  }

  int64_t KeysHash() const {
    return std::stoll(Sha256(Join(keys_, "\n")).substr(0, 12), nullptr, 16);
  }

  void Start() {
    const auto first = FirstPresent();
    if (!first && request_.until.empty())
      throw Invalid("{} has no row yet, so its present has no start", table_->name().ToString())
          .Hint("let the pipeline write first, or give --until");
    boundary_ = request_.until.empty() ? *first : GivenBoundary();
    CheckBoundary(first);
  }

  void CheckBoundary(std::optional<int64_t> first) {
    keys_.empty() ? RequireNoOverlap() : RequireSoundKeys();
    if (first) RequireNoGap(*first);
    if (!first)
      report_.warnings.emplace_back(
          "the table had no row, so nothing shows where its present starts");
  }

  // A row that shared its key with another would be left out once that one was loaded.
  void RequireSoundKeys() const {
    const int64_t unsound =
        *Number(fmt::format("count(*) - count(DISTINCT row({})) FILTER ({} IS NOT NULL)",
                            Join(keys_, ", "), Join(keys_, " IS NOT NULL AND ")),
                history_, Below(boundary_));
    if (unsound > 0)
      throw Invalid("the key is null or repeats in {} of the history", Counted(unsound, "row"))
          .Hint("give a --key that tells all rows apart, or mend the rows with --select");
  }

  void RequireNoOverlap() const {
    const int64_t early = *Number("count(*)", present_, Below(boundary_));
    if (early > 0)
      throw Conflict("{} has {} before the boundary {}, which the history may hold too",
                     table_->name().ToString(), Counted(early, "row"), ToText(type_, boundary_))
          .Hint("give --key, so that rows which the table has are left out, or an earlier --until");
  }

  // Rows that the history has from the boundary on are left to the pipeline, so it must have them.
  void RequireNoGap(int64_t first) {
    const int64_t last = *Number("max(" + Ticks() + ")", present_);
    const auto newest = Number("max(" + Ticks() + ")", history_);
    if (!newest || *newest < first)
      report_.warnings.push_back(
          fmt::format("the history ends before the table's first row, at {}, so nothing shows that "
                      "none lie between",
                      ToText(type_, first)));
    if (!newest || *newest < boundary_) return;
    if (*newest > last)
      report_.warnings.push_back(
          fmt::format("the source goes on to {}, past the table's last row; those rows are left to "
                      "the pipeline",
                      ToText(type_, *newest)));
    const std::string shared = fmt::format("{} BETWEEN {} AND {}", column_, Literal(boundary_),
                                           Literal(std::min(*newest, last)));
    const int64_t missing = *Number("count(*)", history_, shared + " AND " + is_new_) -
                            (keys_.empty() ? *Number("count(*)", present_, shared) : 0);
    if (missing > 0)
      throw Conflict(
          "the boundary {} would leave a gap: the history has {} from it on that {} lacks",
          ToText(type_, boundary_), Counted(missing, "row"), table_->name().ToString())
          .Hint("give a later --until, with --key");
  }

  // The lower ends of all pieces but the last, descending. They need only be near equal.
  std::vector<int64_t> Cuts(int64_t top) const {
    constexpr int64_t kMostPieces = 10'000;
    const int64_t pieces = std::min(
        (*Number("count(*)", history_, Below(top)) - 1) / request_.piece_rows + 1, kMostPieces);
    std::vector<int64_t> cuts;
    if (pieces <= 1) return cuts;
    std::vector<std::string> shares;
    for (int64_t i = 1; i < pieces; ++i)
      shares.push_back(fmt::format("{:.6f}", static_cast<double>(i) / static_cast<double>(pieces)));
    for (const auto& row :
         task_.reader.Rows(fmt::format("SELECT DISTINCT unnest(cuts) AS cut FROM (SELECT "
                                       "approx_quantile({}::BIGINT, [{}]) AS cuts "
                                       "FROM {} WHERE {}) ORDER BY cut DESC",
                                       Ticks(), Join(shares, ", "), history_, Below(top)))) {
      const int64_t cut = ParseNumber<int64_t>(row[0].value_or("")).value_or(top);
      if (cut < top && Int128{boundary_} - cut <= INT64_MAX) cuts.push_back(cut);
    }
    return cuts;
  }

  void LoadPieces() {
    const std::vector<int64_t> cuts = Cuts(boundary_ - Done(kDepth));
    for (size_t i = 0; i <= cuts.size() && report_.pieces < request_.max_pieces; ++i) {
      const int64_t rows = LoadPiece(i < cuts.size() ? std::optional(cuts[i]) : std::nullopt);
      ++report_.pieces;
      report_.rows += rows;
      task_.warehouse.Notify(
          fmt::format("piece {} of {}: {}", i + 1, cuts.size() + 1, Counted(rows, "row")));
    }
  }

  int64_t LoadPiece(std::optional<int64_t> bottom) {
    const int64_t top = boundary_ - Done(kDepth);
    const std::string range =
        bottom ? fmt::format("{0} >= {1} AND {0} < {2}", column_, Literal(*bottom), Literal(top))
               : Below(top);
    const TablePtr table = table_->ForAnotherCommit();
    const auto files = std::make_shared<PendingFiles>(table->store());
    Change change{.added = WriteRows(
                      task_, table,
                      fmt::format("FROM {} h WHERE {} AND {}", history_, range, is_new_), *files)};
    int64_t rows = 0;
    for (const FilePtr& file : change.added) rows += file->rows;
    const Offsets next = {{kDepth, boundary_ - bottom.value_or(top)},
                          {kIsComplete, bottom ? 0 : 1},
                          {kRows, Done(kRows) + rows},
                          {kKeys, KeysHash()}};
    change.advance = {name_, std::to_string(boundary_), stored_, next};
    try {
      table_ = task_.catalog().Commit(table->Stage(std::move(change), files), task_.reader.stop());
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kConflict) throw;
      throw error.Hint("if no other backfill is running, the same command goes on from here");
    }
    stored_ = done_ = next;
    return rows;
  }

  const Task& task_;
  const BackfillRequest& request_;
  TablePtr table_;
  std::string name_;  // Of its bookmark.
  // SQL for the table, for the source with the table's columns, and for the boundary column.
  std::string present_;
  std::string history_;
  std::string column_;
  std::vector<std::string> keys_;
  std::string is_new_ = "true";  // Of a row of the history.
  Type type_;
  int64_t boundary_ = 0;
  Offsets done_;
  Offsets stored_;  // The same, unless it is starting over.
  BackfillReport report_;
};

}  // namespace

BackfillReport Backfill(const Task& task, const BackfillRequest& request) {
  task.catalog().caller().Require(Privilege::kModify, request.table);
  return Backfiller(task, request).Run();
}

}  // namespace tarn::migration
