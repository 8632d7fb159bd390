#include "tarn/delta/statistics.h"

#include <cmath>

#include <simdjson.h>

#include "tarn/base/calendar.h"
#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/table/value_codec.h"

namespace tarn::delta {
namespace {

namespace ondemand = simdjson::ondemand;
using StatisticsColumn = StatisticsReader::Column;

constexpr std::string_view kLastCodePoint = "\xf4\x8f\xbf\xbf";
constexpr int kDigitsOfADouble = 15;

bool Tests(const Predicate& filter, FieldId field) {
  return filter.field == field || std::ranges::any_of(filter.children, [&](const Predicate& child) {
           return Tests(child, field);
         });
}

std::vector<StatisticsColumn> ColumnsOf(std::span<const Field> fields, FieldPath path,
                                        const Annotations& annotations,
                                        std::span<const ColumnStats> wanted) {
  std::vector<StatisticsColumn> columns;
  for (const Field& field : fields) {
    path.push_back(field.stored_name());
    const auto slot = std::ranges::lower_bound(wanted, field.id, {}, &ColumnStats::field);
    StatisticsColumn column{&field, HasBounds(field.type),
                            static_cast<size_t>(slot - wanted.begin())};
    if (field.type.id == TypeId::kStruct)
      column.members = ColumnsOf(field.type.fields, path, annotations, wanted);
    // The shortest text of a float is another number as a double.
    if (const auto notes = annotations.find(path);
        notes != annotations.end() && field.type.id == TypeId::kDouble)
      column.has_bounds = !notes->second.contains("delta.typeChanges");
    if (!column.members.empty() || (slot != wanted.end() && slot->field == field.id))
      columns.push_back(std::move(column));
    path.pop_back();
  }
  return columns;
}

// Some writers pass a decimal through a double, so a long one is widened by its last digits.
Value DecimalBound(const Type& type, std::string_view text, int outward) {
  const auto exact = FromText(type, text);
  if (!exact || type.width <= kDigitsOfADouble) return exact.value_or(Value());
  const Int128 unscaled = exact->as<Int128>();
  const Int128 bound =
      unscaled + outward * ((unscaled < 0 ? -unscaled : unscaled) / PowerOfTen(kDigitsOfADouble));
  return std::clamp(bound, 1 - PowerOfTen(type.width), PowerOfTen(type.width) - 1);
}

// `outward` is -1 for a lower bound and 1 for an upper one. Null where it cannot be trusted.
Value ParseBound(const Type& type, std::string_view text, int outward, size_t prefix_length) {
  if (type.id == TypeId::kDecimal) return DecimalBound(type, text, outward);
  if (type.id == TypeId::kString) {
    // Writers cut a long maximum, and then add nothing, or a letter that is not the last of all.
    if (outward < 0 || CountCodePoints(text) < prefix_length) return std::string(text);
    return fmt::format("{0}{1}{1}", FirstCodePoints(text, prefix_length), kLastCodePoint);
  }
  Value value = FromText(type, text).value_or(Value());
  if (type.is_timestamp() && outward > 0 && !value.is_null()) return value.as<int64_t>() + 999;
  return value.is_nan() ? Value() : value;
}

// Calls `read` for each primitive member that the schema knows.
template <typename Read>
void WalkStatistics(ondemand::value json, const StatisticsColumn& parent, const Read& read) {
  if (json.type() != ondemand::json_type::object) return;
  const size_t count = parent.members.size();
  // Members usually come in the schema's order, so the search starts after the last one found.
  for (size_t next = 0; auto member : json.get_object()) {
    const std::string_view name = member.unescaped_key();
    for (size_t tried = 0; tried < count; ++tried) {
      const StatisticsColumn& column = parent.members[next];
      next = next + 1 == count ? 0 : next + 1;
      if (column.field->stored_name() != name) continue;
      column.members.empty() ? read(column, member.value().value())
                             : WalkStatistics(member.value().value(), column, read);
      break;
    }
  }
}

// Empty where Delta cannot hold it.
std::string BoundJson(const Type& type, const Value& value, bool is_upper) {
  constexpr int64_t kFirstDay = -719'162;  // Of the years 1 to 9999.
  constexpr int64_t kLastDay = 2'932'896;
  if (value.is_null() || (type.is_floating() && !std::isfinite(value.as<double>()))) return "";
  if (type.id == TypeId::kString) return Json(value.as<std::string>()).dump();
  if (type.id == TypeId::kDate) {
    const auto day = value.as<int64_t>();
    return day < kFirstDay || day > kLastDay ? "" : Quote(FormatDate(day), '"');
  }
  if (type.is_floating()) return Json(value.as<double>()).dump();
  if (!type.is_timestamp()) return ToText(type, value);
  const auto micros = value.as<int64_t>();
  const int64_t ms = FloorDiv<int64_t>(micros, 1000) + (is_upper && micros % 1000 != 0);
  if (const auto day = FloorDiv<int64_t>(ms, kSecondsPerDay * 1000);
      day < kFirstDay || day > kLastDay)
    return "";
  return fmt::format("\"{}{}{}\"", FormatTimestamp(ms, 1000), ms % 1000 == 0 ? ".000" : "",
                     type.has_zone() ? "Z" : "");
}

// The members of an object that mirrors the schema. `print` gives an empty text to leave one out.
std::string Mirror(std::span<const Field> fields,
                   const std::function<std::string(const Field&)>& print) {
  std::string members;
  for (const Field& field : fields) {
    std::string value;
    if (field.type.id == TypeId::kStruct) {
      if (const std::string inner = Mirror(field.type.fields, print); !inner.empty())
        value = "{" + inner + "}";
    } else {
      value = print(field);
    }
    if (!value.empty())
      members += fmt::format("{}{}:{}", members.empty() ? "" : ",",
                             Json(field.stored_name()).dump(), value);
  }
  return members;
}

}  // namespace

bool HasBounds(const Type& type) {
  return !type.is_nested() && type.id != TypeId::kBoolean && type.id != TypeId::kBinary &&
         type.id != TypeId::kUnknown && type.id != TypeId::kForeign;
}

StatisticsReader::StatisticsReader(const Definition& definition, const Schema& schema,
                                   const Predicate* filter)
    : prefix_length_(
          ParseNumber<size_t>(GetText(definition.configuration(), setting::kPrefixLength, ""))
              .value_or(32)) {
  const std::function<void(std::span<const Field>)> add = [&](std::span<const Field> fields) {
    for (const Field& field : fields) {
      if (field.type.id == TypeId::kStruct) add(field.type.fields);
      if (!field.type.is_nested() && (filter == nullptr || Tests(*filter, field.id)))
        blanks_.push_back({field.id});
    }
  };
  add(schema.fields);
  std::ranges::sort(blanks_, {}, &ColumnStats::field);
  root_.members = ColumnsOf(schema.fields, {}, definition.annotations, blanks_);
}

bool StatisticsReader::Read(const FileAction& add, DataFile& file, bool with_bounds) const {
  if (add.stats.empty()) return false;
  thread_local ondemand::parser parser;
  thread_local std::string padded;
  padded.reserve(add.stats.size() + simdjson::SIMDJSON_PADDING);
  padded.assign(add.stats);
  std::vector<ColumnStats> found = blanks_;
  std::optional<int64_t> rows;
  const auto read_bounds = [&](ondemand::value json, int outward) {
    WalkStatistics(json, root_, [&](const Column& column, ondemand::value value) {
      const ondemand::json_type kind = value.type();
      const Type& type = column.field->type;
      if (!column.has_bounds ||
          (kind != ondemand::json_type::string &&
           (kind != ondemand::json_type::number || type.id == TypeId::kString)))
        return;
      const Value bound =
          ParseBound(type,
                     kind == ondemand::json_type::string ? value.get_string().value()
                                                         : Trim(value.raw_json_token()),
                     outward, prefix_length_);
      if (bound.is_null()) return;
      ColumnStats& stats = found[column.slot];
      (outward < 0 ? stats.lower : stats.upper) = ToBytes(type, bound);
    });
  };
  try {
    ondemand::document document = parser.iterate(padded.data(), padded.size(), padded.capacity());
    for (auto member : document.get_object()) {
      const std::string_view key = member.unescaped_key();
      int64_t count = 0;
      if (key == "numRecords" && member.value().get(count) == simdjson::SUCCESS && count >= 0)
        rows = count;
      if (with_bounds && (key == "minValues" || key == "maxValues"))
        read_bounds(member.value().value(), key == "minValues" ? -1 : 1);
      if (key != "nullCount") continue;
      WalkStatistics(member.value().value(), root_,
                     [&](const Column& column, ondemand::value value) {
                       if (value.get(count) == simdjson::SUCCESS && count >= 0)
                         found[column.slot].nulls = count;
                     });
    }
  } catch (const simdjson::simdjson_error&) {
    rows.reset();
  }
  if (!rows) return false;
  std::erase_if(
      found, [](const ColumnStats& stats) { return !stats.lower && !stats.upper && !stats.nulls; });
  if (found.size() < found.capacity() / 2) found.shrink_to_fit();
  file.stats = std::move(found);
  file.rows = *rows;
  for (ColumnStats& stats : file.stats) {
    stats.values = rows;
    // With a deletion vector, other counts may be of the live rows or of all.
    if (add.vector && stats.nulls != 0 && stats.nulls != rows) stats.nulls.reset();
  }
  return true;
}

std::string StatisticsJson(const DataFile& file, const Definition& definition,
                           std::span<const FieldId> wanted) {
  const int64_t limit = GetNumber(definition.configuration(), setting::kIndexedColumns, -1);
  const auto mirror =
      [&](const std::function<std::string(const Type&, const ColumnStats&)>& print) {
        int64_t count = 0;
        return Mirror(definition.schema->fields, [&](const Field& field) -> std::string {
          if (std::ranges::contains(definition.spec.fields, field.id, &PartitionField::source))
            return "";
          const bool is_indexed =
              limit < 0 || count++ < limit || std::ranges::contains(wanted, field.id);
          const ColumnStats* stats = file.FindStats(field.id);
          return is_indexed && stats != nullptr ? print(field.type, *stats) : "";
        });
      };
  const auto bounds = [&](bool is_upper) {
    return mirror([&](const Type& type, const ColumnStats& stats) -> std::string {
      const auto& bound = is_upper ? stats.upper : stats.lower;
      // Delta has no count of NaNs, so bounds that leave one out would hide it.
      if (!bound || !HasBounds(type) || (type.is_floating() && stats.nans != 0)) return "";
      return BoundJson(type, FromBytes(type, *bound), is_upper);
    });
  };
  return fmt::format(
      R"({{"numRecords":{},"minValues":{{{}}},"maxValues":{{{}}},"nullCount":{{{}}}}})", file.rows,
      bounds(false), bounds(true), mirror([](const Type&, const ColumnStats& stats) {
        return stats.nulls ? std::to_string(*stats.nulls) : "";
      }));
}

// As text, since parsing would round long decimals.
std::string WithWideBounds(std::string stats, int64_t rows) {
  if (!stats.contains("\"numRecords\""))
    return fmt::format(R"({{"numRecords":{},"tightBounds":false}})", rows);
  int depth = 0;
  for (size_t i = 0; i < stats.size(); ++i) {
    depth += (stats[i] == '{') - (stats[i] == '}');
    if (stats[i] != '"') continue;
    if (depth == 1 && std::string_view(stats).substr(i).starts_with("\"tightBounds\""))
      return stats.replace(i, stats.find_first_of(",}", i) - i, "\"tightBounds\":false");
    for (++i; i < stats.size() && stats[i] != '"'; ++i) i += stats[i] == '\\';
  }
  return stats.insert(stats.rfind('}'), ",\"tightBounds\":false");
}

}  // namespace tarn::delta
