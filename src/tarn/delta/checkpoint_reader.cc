#include "tarn/delta/checkpoint_reader.h"

#include <future>

#include <arrow/api.h>
#include <arrow/io/memory.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>

#include "tarn/base/calendar.h"
#include "tarn/base/text.h"
#include "tarn/delta/action_json.h"
#include "tarn/delta/record.h"
#include "tarn/parquet/arrow_io.h"

namespace tarn::delta {
namespace {

// An array with its members at hand, since Arrow looks each up anew.
struct CheckpointColumn {
  CheckpointColumn(std::string its_name, std::shared_ptr<arrow::Array> values)
      : name(std::move(its_name)), array(std::move(values)) {
    if (array->type_id() != arrow::Type::STRUCT) return;
    for (int i = 0; i < array->num_fields(); ++i)
      members.emplace_back(array->type()->field(i)->name(),
                           static_cast<const arrow::StructArray&>(*array).field(i));
  }

  std::string name;
  std::shared_ptr<arrow::Array> array;
  std::vector<CheckpointColumn> members;
};

// A writer may embed an Arrow schema that asks for any of Arrow's layouts.
std::optional<std::string> TextAt(const arrow::Array& array, int64_t row) {
  if (array.IsNull(row)) return std::nullopt;
  if (arrow::is_binary_like(array.type_id()))
    return static_cast<const arrow::BinaryArray&>(array).GetString(row);
  return Check(array.GetScalar(row))->ToString();
}

// Empty for null, and for what statistics do not hold.
std::string StatisticJson(const CheckpointColumn& column, int64_t row) {
  const arrow::Array& array = *column.array;
  if (array.IsNull(row)) return "";
  switch (array.type_id()) {
    case arrow::Type::STRUCT: {
      std::vector<std::string> members;
      for (const CheckpointColumn& member : column.members) {
        if (const std::string value = StatisticJson(member, row); !value.empty())
          members.push_back(Json(member.name).dump() + ":" + value);
      }
      return "{" + Join(members, ",") + "}";
    }
    case arrow::Type::STRING:
    case arrow::Type::STRING_VIEW:
    case arrow::Type::LARGE_STRING: return Json(*TextAt(array, row)).dump();
    case arrow::Type::DATE32:
      return Quote(FormatDate(array.data()->GetValues<int32_t>(1)[row]), '"');
    case arrow::Type::TIMESTAMP: {
      constexpr int64_t kTicks[] = {1, 1000, kMicrosPerSecond, kNanosPerSecond};
      const int64_t per_second =
          kTicks[static_cast<const arrow::TimestampType&>(*array.type()).unit()];
      return Quote(FormatTimestamp(array.data()->GetValues<int64_t>(1)[row], per_second), '"');
    }
    default: break;
  }
  if (!arrow::is_numeric(array.type_id()) && !arrow::is_decimal(array.type_id()) &&
      array.type_id() != arrow::Type::BOOL)
    return "";
  const std::string text = Check(array.GetScalar(row))->ToString();
  return text.contains('n') ? "" : text;  // JSON has no NaN or infinity.
}

class CheckpointRecord final : public Record {
 public:
  CheckpointRecord(const CheckpointColumn& column, int64_t row) : column_(column), row_(row) {}

  std::optional<std::string> Text(std::string_view name) const override {
    const CheckpointColumn* member = Find(name);
    return member != nullptr ? TextAt(*member->array, row_) : std::nullopt;
  }

  std::optional<int64_t> Number(std::string_view name) const override {
    if (const auto* wide = As<arrow::Int64Array>(name)) return wide->Value(row_);
    if (const auto* narrow = As<arrow::Int32Array>(name)) return narrow->Value(row_);
    return std::nullopt;
  }

  std::optional<bool> Flag(std::string_view name) const override {
    const auto* flags = As<arrow::BooleanArray>(name);
    return flags != nullptr ? std::optional(flags->Value(row_)) : std::nullopt;
  }

  std::vector<std::string> List(std::string_view name) const override {
    std::vector<std::string> items;
    if (const CheckpointColumn* member = Find(name)) {
      const auto list = Check(member->array->GetScalar(row_));
      const arrow::Array& values = *dynamic_cast<const arrow::BaseListScalar&>(*list).value;
      for (int64_t i = 0; i < values.length(); ++i) items.push_back(TextAt(values, i).value());
    }
    return items;
  }

  Entries Map(std::string_view name) const override {
    Entries entries;
    if (const auto* map = As<arrow::MapArray>(name)) {
      for (int64_t i = map->value_offset(row_); i < map->value_offset(row_ + 1); ++i)
        entries.emplace_back(TextAt(*map->keys(), i).value(), TextAt(*map->items(), i));
    }
    return entries;
  }

  void With(std::string_view name, const std::function<void(const Record&)>& read) const override {
    if (const CheckpointColumn* member = Find(name)) read(CheckpointRecord(*member, row_));
  }

  std::string ParsedStatistics() const override {
    const CheckpointColumn* member = Find("stats_parsed");
    return member != nullptr ? StatisticJson(*member, row_) : "";
  }

 private:
  const CheckpointColumn* Find(std::string_view name) const {
    const auto found = std::ranges::find(column_.members, name, &CheckpointColumn::name);
    return found != column_.members.end() && found->array->IsValid(row_) ? &*found : nullptr;
  }

  template <typename Array>
  const Array* As(std::string_view name) const {
    const CheckpointColumn* member = Find(name);
    return member != nullptr && member->array->type_id() == Array::TypeClass::type_id
               ? static_cast<const Array*>(member->array.get())
               : nullptr;
  }

  const CheckpointColumn& column_;
  int64_t row_;
};

std::unique_ptr<parquet::arrow::FileReader> OpenCheckpoint(
    const std::shared_ptr<ObjectReader>& object) {
  std::shared_ptr<arrow::io::RandomAccessFile> input = ArrowInput(object);
  if (object->is_remote())
    input = std::make_shared<arrow::io::BufferReader>(
        arrow::Buffer::FromString(object->Read(0, object->size())));
  parquet::ReaderProperties reading;
  reading.enable_buffered_stream();
  reading.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties converting;
  converting.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  converting.set_batch_size(2048);
  converting.set_pre_buffer(false);
  return Check(parquet::arrow::FileReader::Make(
      arrow::default_memory_pool(), parquet::ParquetFileReader::Open(input, reading), converting));
}

void ReadRows(const std::shared_ptr<arrow::RecordBatch>& batch, Actions& actions) {
  for (int i = 0; i < batch->num_columns(); ++i) {
    const CheckpointColumn kind(batch->column_name(i), batch->column(i));
    for (int64_t row = 0; !kind.members.empty() && row < batch->num_rows(); ++row) {
      if (kind.array->IsValid(row)) ReadAction(kind.name, CheckpointRecord(kind, row), actions);
    }
  }
}

}  // namespace

Actions ReadCheckpointFile(ObjectStore& store, const std::string& file) {
  const auto reader = OpenCheckpoint(store.Open(file));
  const auto batches = Check(reader->GetRecordBatchReader());
  Actions actions;
  // One batch is turned into actions while the next is decoded.
  std::future<void> converting;
  while (const auto batch = Check(batches->Next())) {
    if (converting.valid()) converting.get();
    converting = std::async(std::launch::async, ReadRows, batch, std::ref(actions));
  }
  if (converting.valid()) converting.get();
  return actions;
}

}  // namespace tarn::delta
