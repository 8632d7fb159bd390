#include "tarn/maintenance/clustering.h"

#include <algorithm>

#include "tarn/base/crypto.h"
#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/engine/curve.h"
#include "tarn/storage/location.h"
#include "tarn/table/pruning.h"

namespace tarn {
namespace {

constexpr std::array<std::string_view, 4> kStrategyNames = {"auto", "binpack", "sort", "z-order"};

constexpr std::string_view kCubeMark = "-cube";
constexpr size_t kCubeDigits = 8;

// Divides at each `separator` that is not in double quotes or backquotes.
std::vector<std::string> SplitUnquoted(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (char quote = 0; const char c : text) {
    if (c == separator && quote == 0) {
      parts.emplace_back();
      continue;
    }
    if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '`')) {
      quote = c;
    }
    parts.back() += c;
  }
  return parts;
}

std::string Unquoted(std::string_view name) {
  if (name.size() < 2 || name.front() != name.back() || (name[0] != '"' && name[0] != '`'))
    return std::string(name);
  std::string text;
  for (size_t i = 1; i + 1 < name.size(); i += name[i] == name[0] ? 2 : 1) text += name[i];
  return text;
}

SortField ParseSortKey(const Schema& schema, std::string_view text) {
  const auto ends_with = [&](std::string_view words) {
    text = Trim(text);
    if (!Upper(text).ends_with(words)) return false;
    text = Trim(text.substr(0, text.size() - words.size()));
    return true;
  };
  const bool first = ends_with(" NULLS FIRST");
  const bool last = !first && ends_with(" NULLS LAST");
  const bool descending = !ends_with(" ASC") && ends_with(" DESC");
  Term term;
  for (const std::string& name : SplitUnquoted(text, '.')) term.column.push_back(Unquoted(name));
  if (FindByName(schema.fields, text) != nullptr) term.column = {std::string(text)};
  try {
    return {BindTerm(schema, term).id, {}, descending, first || (!last && !descending)};
  } catch (const Error& error) {
    throw Invalid("cannot sort by {}: {}", text, error.what()).Hint("{}", error.hint());
  }
}

}  // namespace

std::string_view NameOf(Strategy strategy) { return kStrategyNames[std::to_underlying(strategy)]; }

Strategy ParseStrategy(std::string_view name) {
  const auto* found = std::ranges::find(kStrategyNames, Lower(name));
  if (found == kStrategyNames.end())
    throw Invalid("there is no strategy \"{}\"", name).Hint("use auto, binpack, sort or z-order");
  return static_cast<Strategy>(found - kStrategyNames.begin());
}

std::vector<std::string> SplitColumns(std::string_view columns) {
  std::vector<std::string> items;
  if (Trim(columns).empty()) return items;
  for (const std::string& item : SplitUnquoted(columns, ',')) items.emplace_back(Trim(item));
  return items;
}

std::vector<std::string> SortOrderColumns(const Table& table) {
  std::vector<std::string> items;
  for (const SortField& key : table.sort_order().fields) {
    std::string item = Join(table.schema().PathOf(key.source), ".");
    if (key.transform.kind != Transform::kIdentity)
      item = fmt::format("{}({})", key.transform.Name(), item);
    if (key.descending) item += " DESC";
    if (key.nulls_first == key.descending) item += key.nulls_first ? " NULLS FIRST" : " NULLS LAST";
    items.push_back(std::move(item));
  }
  return items;
}

Clustering Clustering::Of(const Table& table, Strategy strategy, std::string_view columns) {
  Clustering result{.origin = {strategy, std::string(columns)}};
  if (strategy == Strategy::kBinpack) return result;
  const Schema& schema = table.schema();
  const std::vector<std::string> items = SplitColumns(columns);
  const std::vector<FieldId> clustering = table.clustering();
  result.is_liquid = items.empty() && strategy != Strategy::kSort && !clustering.empty();
  if (result.is_liquid) {
    for (const FieldId key : clustering) result.keys.push_back({key});
    strategy = clustering.size() > 1 ? Strategy::kZOrder : Strategy::kSort;
  } else if (items.empty() || items == SortOrderColumns(table)) {
    result.keys = table.sort_order().fields;
    std::erase_if(result.keys, [&](const SortField& key) { return !schema.IsScalar(key.source); });
  } else {
    for (const std::string& column : items) result.keys.push_back(ParseSortKey(schema, column));
  }
  if (result.keys.empty()) {
    if (strategy == Strategy::kAuto) return result;
    throw Invalid("the strategy {} needs columns, and {} has no sort order", NameOf(strategy),
                  table.name().ToString())
        .Hint("name the columns, or run ALTER TABLE {} WRITE ORDERED BY ...",
              table.name().ToString());
  }
  result.strategy = strategy == Strategy::kAuto ? Strategy::kSort : strategy;
  if (result.strategy == Strategy::kZOrder && result.keys.size() > kMostCurveKeys)
    throw Invalid("z-order takes at most {} columns", kMostCurveKeys)
        .Hint("each column weakens the others, so two to four work best");
  if (result.strategy == Strategy::kSort && result.keys == table.sort_order().fields)
    result.sort_order_id = table.sort_order().id;

  std::string identity;
  for (const SortField& key : result.keys) {
    result.types.push_back(schema.Find(key.source)->type);
    identity += fmt::format("{} {} {} {},", key.source, key.transform.Name(), key.descending,
                            key.nulls_first);
  }
  result.tag = fmt::format("-{}{}", NameOf(result.strategy)[0], Sha256(identity).substr(0, 8));
  return result;
}

// At the end of the name's first part, since a format may read the others.
std::string Clustering::Tagged(std::string path, const std::string& cube) const {
  return path.insert(path.find_first_of("._", path.rfind('/')), cube + tag);
}

std::string Clustering::NewCube() const {
  return is_liquid ? std::string(kCubeMark) + NewUuid().substr(0, kCubeDigits) : "";
}

std::string_view Clustering::CubeOf(const DataFile& file) const {
  const std::string_view name = BaseName(file.path);
  const size_t mark = name.find(kCubeMark);
  return is_liquid && mark != std::string_view::npos
             ? name.substr(mark, kCubeMark.size() + kCubeDigits)
             : "";
}

bool Clustering::IsInOrder(const DataFile& file) const {
  return IsTagged(file) || !CubeOf(file).empty() || (is_liquid && file.is_clustered);
}

bool Clustering::IsTagged(const DataFile& file) const {
  return orders_rows() && file.path.contains(tag);
}

double Clustering::Overlap(std::span<const FilePtr> files) const {
  constexpr size_t kMostCompared = 256;
  // A sort orders later keys only within equal values of the first.
  const size_t axes =
      strategy == Strategy::kZOrder ? keys.size() : std::min<size_t>(keys.size(), 1);
  std::vector<std::vector<Range>> boxes;
  for (size_t i = 0; i < files.size(); i += 1 + files.size() / kMostCompared) {
    auto& box = boxes.emplace_back();
    for (size_t axis = 0; axis < axes; ++axis)
      box.push_back(RangeOf(*files[i], keys[axis].source, types[axis]));
  }
  const auto ends_before = [](const Range& a, const Range& b) {
    return !a.may_have_value ||
           (!a.upper.is_null() && !b.lower.is_null() && Compare(a.upper, b.lower) <= 0);
  };
  double pairs = 0;
  double overlapping = 0;
  for (size_t a = 0; a < boxes.size(); ++a) {
    for (size_t b = 0; b < a; ++b, ++pairs) {
      bool is_apart = false;
      for (size_t axis = 0; axis < axes; ++axis)
        is_apart |= ends_before(boxes[a][axis], boxes[b][axis]) ||
                    ends_before(boxes[b][axis], boxes[a][axis]);
      overlapping += is_apart ? 0 : 1;
    }
  }
  return pairs > 0 ? overlapping / pairs : 0;
}

}  // namespace tarn
