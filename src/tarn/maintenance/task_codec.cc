#include "tarn/maintenance/task_codec.h"

#include <bit>

#include <nlohmann/json.hpp>

#include "tarn/base/crypto.h"
#include "tarn/base/error.h"
#include "tarn/base/overloaded.h"

namespace tarn {
namespace {

using Wire = nlohmann::json;

// A binding names every member, so a new one cannot be left behind.
template <typename Stats>
  requires std::same_as<std::remove_const_t<Stats>, ColumnStats>
auto MembersOf(Stats& stats) {
  auto& [field, size, values, nulls, nans, lower, upper] = stats;
  return std::tie(field, size, values, nulls, nans, lower, upper);
}

template <typename File>
  requires std::same_as<std::remove_const_t<File>, DataFile>
auto MembersOf(File& file) {
  auto& [content, path, format, spec, partition, rows, size, stats, splits, order, key, first_row,
         is_clustered, equality_ids, target, offset, length, target_rows, added_by, sequence,
         file_sequence, added_ms] = file;
  return std::tie(content, path, format, spec, partition, rows, size, stats, splits, order, key,
                  first_row, is_clustered, equality_ids, target, offset, length, target_rows,
                  added_by, sequence, file_sequence, added_ms);
}

// A partition's value: its kind, and its bits.
Wire ValueWire(const Value& value) {
  const Overloaded payload{
      [](std::monostate) { return Wire(); },
      [](double number) { return Wire(std::bit_cast<int64_t>(number)); },
      [](Int128 number) { return Wire(std::bit_cast<std::array<int64_t, 2>>(number)); },
      [](const Values&) -> Wire { throw Unsupported("a partition's value cannot be nested"); },
      [](const auto& plain) { return Wire(plain); }};
  return Wire::array(
      {value.index(), std::visit(payload, static_cast<const Value::variant&>(value))});
}

Value WireValue(const Wire& wire) {
  const Wire& payload = wire.at(1);
  const size_t kind = wire.at(0);
  if (kind == Value(true).index()) return payload.get<bool>();
  if (kind == Value(0).index()) return payload.get<int64_t>();
  if (kind == Value(0.0).index()) return std::bit_cast<double>(payload.get<int64_t>());
  if (kind == Value(Int128{0}).index())
    return std::bit_cast<Int128>(payload.get<std::array<int64_t, 2>>());
  return payload.is_null() ? Value() : Value(payload.get<std::string>());
}

template <typename T>
Wire ToWire(const T& item) {
  Wire wire = Wire::array();
  if constexpr (std::same_as<T, Value>) {
    wire = ValueWire(item);
  } else if constexpr (requires { MembersOf(item); }) {
    std::apply([&](const auto&... members) { (wire.push_back(ToWire(members)), ...); },
               MembersOf(item));
  } else if constexpr (requires { item.has_value(); }) {
    wire = item ? ToWire(*item) : Wire();
  } else if constexpr (std::ranges::range<T> && !std::same_as<T, std::string>) {
    for (const auto& element : item) wire.push_back(ToWire(element));
  } else {
    wire = item;
  }
  return wire;
}

template <typename T>
void FromWire(const Wire& wire, T& item) {
  if constexpr (std::same_as<T, Value>) {
    item = WireValue(wire);
  } else if constexpr (requires { MembersOf(item); }) {
    size_t next = 0;
    std::apply([&](auto&... members) { (FromWire(wire.at(next++), members), ...); },
               MembersOf(item));
  } else if constexpr (requires { item.has_value(); }) {
    if (!wire.is_null()) FromWire(wire, item.emplace());
  } else if constexpr (std::ranges::range<T> && !std::same_as<T, std::string>) {
    for (const Wire& element : wire) FromWire(element, item.emplace_back());
  } else {
    wire.get_to(item);
  }
}

std::vector<FilePtr> WireFiles(const Wire& wire) {
  std::vector<FilePtr> files;
  for (const Wire& each : wire) {
    const auto file = std::make_shared<DataFile>();
    FromWire(each, *file);
    files.push_back(file);
  }
  return files;
}

// CBOR, unlike JSON, takes any bytes as text.
std::string LineOf(const Wire& wire) {
  std::string bytes;
  Wire::to_cbor(wire, bytes);
  return ToBase64(bytes);
}

template <typename Read>
auto FromLine(const std::string& line, const Read& read) {
  return Reading("a rewrite task",
                 [&] { return read(Wire::from_cbor(FromBase64(line).value_or(""))); });
}

}  // namespace

std::string Encode(const TaskContext& context) {
  return LineOf(Wire::array({TARN_VERSION, context.table, context.target_size, context.order}));
}

TaskContext DecodeContext(const std::string& line) {
  return FromLine(line, [](const Wire& wire) {
    if (wire.at(0) != TARN_VERSION)
      throw Unsupported("it is of Tarn {}, and this worker is {}", wire[0].get<std::string>(),
                        TARN_VERSION)
          .Hint("give --spark-package the archive of the same version");
    return TaskContext{wire.at(1), wire.at(2), wire.at(3).get<std::pair<Strategy, std::string>>()};
  });
}

// Data files may share a delete file, which is then read once.
std::string Encode(const CompactionGroup& group) {
  std::map<const DataFile*, size_t> places;
  Wire files = Wire::array();
  const auto place_of = [&](const FilePtr& file) {
    const auto [place, is_new] = places.try_emplace(file.get(), files.size());
    if (is_new) files.push_back(ToWire(*file));
    return place->second;
  };
  Wire tasks = Wire::array();
  for (const FileTask& task : group.tasks) {
    Wire& own = tasks.emplace_back(Wire::array({place_of(task.file)}));
    for (const FilePtr& deletes : task.deletes) own.push_back(place_of(deletes));
  }
  return LineOf(Wire::array({files, tasks}));
}

CompactionGroup DecodeGroup(const std::string& line) {
  return FromLine(line, [](const Wire& wire) {
    const std::vector<FilePtr> files = WireFiles(wire.at(0));
    CompactionGroup group;
    for (const Wire& places : wire.at(1)) {
      FileTask& task = group.tasks.emplace_back(files.at(places.at(0)));
      for (size_t i = 1; i < places.size(); ++i) task.deletes.push_back(files.at(places[i]));
      group.bytes += task.file->size;
    }
    if (group.tasks.empty()) throw Corrupt("it has no files");
    return group;
  });
}

std::string Encode(const RewrittenFiles& result, const std::string& task) {
  Wire files = Wire::array();
  for (const FilePtr& file : result.files) files.push_back(ToWire(*file));
  const auto& [copied, joined, rewritten] = result.moved;
  return LineOf(Wire::array({Sha256(task), files, copied, joined, rewritten}));
}

RewrittenFiles DecodeResult(const std::string& line, const std::string& task) {
  return FromLine(line, [&](const Wire& wire) {
    if (wire.at(0) != Sha256(task)) throw Corrupt("its result is that of another");
    return RewrittenFiles{WireFiles(wire.at(1)), {wire.at(2), wire.at(3), wire.at(4)}};
  });
}

}  // namespace tarn
