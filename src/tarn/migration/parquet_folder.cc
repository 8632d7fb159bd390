#include "tarn/migration/parquet_folder.h"

#include <filesystem>
#include <ranges>

#include "tarn/base/text.h"
#include "tarn/payload/column.h"
#include "tarn/storage/location.h"
#include "tarn/table/value_codec.h"

namespace tarn::migration {
namespace {

// Such as `_SUCCESS`, the checksums of Hadoop, and the work of a job that has not committed.
bool IsSkipped(const ObjectInfo& file, const std::string& inside) {
  return inside.ends_with("$folder$") || (file.size == 0 && !inside.ends_with(".parquet")) ||
         std::ranges::any_of(Split(inside, '/'), [](const std::string& name) {
           return name.starts_with('.') || (name.starts_with('_') && !name.contains('='));
         });
}

// A listing does not enter them, so their rows would be missed.
void RefuseLinkedFolders(const std::string& folder) {
  std::error_code unreadable;  // The listing has reported it.
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder, unreadable)) {
    if (entry.is_symlink() && entry.is_directory() &&
        !IsSkipped({.size = 1}, entry.path().native().substr(folder.size())))
      throw Invalid("{} is a link to a folder", entry.path().native())
          .Hint("put the folder itself there, or links to its files");
  }
}

std::vector<ObjectInfo> DataFilesAt(ObjectStore& store, const std::string& location) {
  std::vector<ObjectInfo> files = store.List(location);
  if (!IsRemote(location)) RefuseLinkedFolders(Canonical(location));
  if (const auto single = files.empty() ? store.Stat(location) : std::nullopt) return {*single};
  std::erase_if(files, [&](const ObjectInfo& file) {
    const std::string inside = file.location.substr(location.size());
    // Its files include those that it has replaced.
    if (inside.contains("/_delta_log/") || inside.contains("/.hoodie/") ||
        inside.contains("/_spark_metadata/") || inside.contains(".metadata.json"))
      throw Invalid("{} is no plain folder of Parquet files: {} says which of them count", location,
                    file.location)
          .Hint("`tarn register` adds an Iceberg or Delta table");
    return IsSkipped(file, inside);
  });
  if (files.empty()) throw NotFound("there is no Parquet file in {}", location);
  std::ranges::sort(files, {}, &ObjectInfo::location);
  return files;
}

// A type only if it gives each text back, so that `007` keeps its zeros.
Type InferType(std::span<const DataFile> files, size_t index) {
  const auto is_null = [&](const DataFile& file) { return file.partition[index].is_null(); };
  for (const TypeId id : {TypeId::kInt, TypeId::kLong, TypeId::kDate, TypeId::kBoolean}) {
    const auto fits = [&](const DataFile& file) {
      if (is_null(file)) return true;
      const auto& text = file.partition[index].as<std::string>();
      const auto value = FromText({id}, text);
      return value && ToText({id}, *value) == text;
    };
    if (!std::ranges::all_of(files, is_null) && std::ranges::all_of(files, fits)) return {id};
  }
  return {TypeId::kString};
}

// Some engines take a partition column from the file, and others from the path.
bool Contradicts(const ColumnStats& stats, const Type& type, const Value& value) {
  if (value.is_null()) return stats.nulls && stats.nulls != stats.values;
  if (stats.nulls > 0) return true;
  if (!stats.lower || !stats.upper) return false;
  const Value lower = FromBytes(type, *stats.lower);
  const Value upper = FromBytes(type, *stats.upper);
  const bool may_be_cut = type.id == TypeId::kString && value.as<std::string>().size() > 16;
  return may_be_cut ? Compare(value, lower) < 0 || Compare(value, upper) > 0
                    : lower != value || upper != value;
}

void PairIds(std::span<const Field> own, std::span<const Field> table,
             std::map<FieldId, FieldId>& ids) {
  for (const auto& [mine, theirs] : std::views::zip(own, table)) {
    ids[mine.id] = theirs.id;
    PairIds(mine.type.fields, theirs.type.fields, ids);
  }
}

void SettleUnknown(std::vector<Field>& fields) {
  for (Field& field : fields) {
    if (field.type.id == TypeId::kUnknown) field.type.id = TypeId::kString;
    SettleUnknown(field.type.fields);
  }
}

}  // namespace

ParquetFolder::ParquetFolder(ObjectStore& store, const std::string& location,
                             std::span<const Field> types, int threads,
                             const std::stop_token& stop) {
  const std::vector<ObjectInfo> objects = DataFilesAt(store, location);
  // Most of the time is spent waiting for the store.
  ParallelInOrder(objects.size(), IsRemote(location) ? 8 * threads : threads, [&](size_t i) {
    ThrowIfStopped(stop);
    const std::string& path = objects[i].location;
    ForeignFile foreign = Reading(path, [&] { return DescribeForeign(store.Open(path)); });
    foreign.file.path = path;
    return [&, foreign = std::move(foreign)]() mutable {
      Reading(path, [&] { Take(std::move(foreign), path.substr(location.size())); });
    };
  });
  SettleUnknown(columns_);
  for (size_t i = 0; i < partition_columns_.size(); ++i) {
    if (FindByName(columns_, partition_columns_[i]) != nullptr) continue;
    const Field* given = FindByName(types, partition_columns_[i]);
    columns_.push_back(
        {++last_id_, partition_columns_[i], given != nullptr ? given->type : InferType(files_, i)});
  }
  for (const Field& wanted : types) Retype(wanted);
  for (size_t i = 0; i < partition_columns_.size(); ++i) SettlePartition(i);
}

void ParquetFolder::Take(ForeignFile foreign, const std::string& inside) {
  std::map<FieldId, FieldId> ids;
  Merge(columns_, foreign.columns, "", ids);
  DataFile& file = foreign.file;
  for (ColumnStats& stats : file.stats) stats.field = ids.at(stats.field);
  for (const auto& [own, merged] : ids) {
    if (!foreign.stored_ids.empty())
      stored_ids_.try_emplace({merged, foreign.stored_ids[own]}, file.path);
  }
  if (obstacle_.empty() && !foreign.obstacle.empty())
    obstacle_ = file.path + ": " + foreign.obstacle;
  // A job that finds no rows writes one such file, outside any partition.
  if (file.rows == 0) return;
  TakePartition(file, inside);
  files_.push_back(std::move(file));
}

void ParquetFolder::Merge(std::vector<Field>& merged, std::span<const Field> own,
                          const std::string& prefix, std::map<FieldId, FieldId>& ids) {
  std::set<std::string> seen;
  for (const Field& field : own) {
    const std::string name = prefix + field.name;
    if (!seen.insert(Lower(field.name)).second) throw Invalid("column \"{}\" appears twice", name);
    const Field* known = FindByName(merged, field.name);
    Field& into = known != nullptr
                      ? merged[known - merged.data()]
                      : merged.emplace_back(Field{++last_id_, field.name, {}, field.required});
    ids[field.id] = into.id;
    spellings_[into.id].insert(field.name);
    if (field.type.is_nested() &&
        (into.type.id == field.type.id || into.type.id == TypeId::kUnknown)) {
      into.type.id = field.type.id;
      Merge(into.type.fields, field.type.fields, name + ".", ids);
    } else if (into.type.id == TypeId::kUnknown || CanPromote(into.type, field.type)) {
      into.type = field.type;
    } else if (field.type.id != TypeId::kUnknown && !CanPromote(field.type, into.type)) {
      throw Invalid("column \"{}\" is {} here, and {} in an earlier file", name,
                    ToString(field.type), ToString(into.type))
          .Hint("one column has one type; `tarn load` converts files one by one");
    }
  }
}

void ParquetFolder::TakePartition(DataFile& file, const std::string& inside) {
  std::vector<std::string> names;
  for (const std::string& folder : Split(ParentOf(inside), '/')) {
    const size_t equals = folder.find('=');
    if (equals == std::string::npos || equals == 0) continue;
    names.push_back(PercentDecode(folder.substr(0, equals), /*plus_is_space=*/false));
    const std::string text = PercentDecode(folder.substr(equals + 1), /*plus_is_space=*/false);
    if (!payload::IsUtf8(text) || !payload::IsUtf8(names.back()))
      throw Invalid("the folder {} does not stand for UTF-8 text", folder);
    file.partition.push_back(text == "__HIVE_DEFAULT_PARTITION__" ? Value() : text);
  }
  if (files_.empty()) partition_columns_ = names;
  if (!std::ranges::equal(names, partition_columns_, EqualsIgnoreCase))
    throw Invalid("its folders name the columns ({}), and those of {} name ({})", Join(names, ", "),
                  files_[0].path, Join(partition_columns_, ", "))
        .Hint("all files have to be partitioned alike");
}

void ParquetFolder::Retype(const Field& wanted) {
  const Field* column = FindByName(columns_, wanted.name);
  if (column == nullptr)
    throw Invalid("a type is given for \"{}\", which is no column", wanted.name);
  if (!CanPromote(column->type, wanted.type))
    throw Invalid("column \"{}\" is stored as {}, which cannot be read as {}", column->name,
                  ToString(column->type), ToString(wanted.type))
        .Hint("`tarn migrate rewrite --select` converts values");
  columns_[column - columns_.data()].type = wanted.type;
}

void ParquetFolder::SettlePartition(size_t index) {
  const Field& column = *FindByName(columns_, partition_columns_[index]);
  for (DataFile& file : files_) {
    Value& value = file.partition[index];
    if (!value.is_null()) {
      const auto typed = column.type.id == TypeId::kBinary
                             ? value
                             : FromText(column.type, value.as<std::string>());
      if (!typed)
        throw Invalid("{}: \"{}\" is no value of column \"{}\", which is {}", file.path,
                      value.as<std::string>(), column.name, ToString(column.type));
      value = *typed;
    }
    const auto stats = std::ranges::find(file.stats, column.id, &ColumnStats::field);
    if (stats != file.stats.end() && Contradicts(*stats, column.type, value))
      throw Invalid("{}: column \"{}\" has other values in the file than in its path", file.path,
                    column.name)
          .Hint("`tarn load` reads files without regard to their paths");
  }
}

TableDefinition ParquetFolder::Definition() const {
  TableDefinition definition{columns_};
  for (const std::string& column : partition_columns_)
    definition.partitioning.push_back({{column}});
  return definition;
}

std::map<FieldId, FieldId> ParquetFolder::IdsIn(const Table& table) const {
  std::map<FieldId, FieldId> ids;
  PairIds(columns_, table.schema().fields, ids);
  return ids;
}

void ParquetFolder::RequirePortable() const {
  if (!obstacle_.empty())
    throw Unsupported("{}, which other engines would not read in place", obstacle_)
        .Hint("`tarn migrate rewrite` copies the rows instead");
}

// Where a file has field ids, readers go by them and ignore the names.
NameMapping ParquetFolder::Mapping(const Table& table) const {
  const std::map<FieldId, FieldId> ids = IdsIn(table);
  for (const auto& [key, file] : stored_ids_) {
    if (const FieldId own = ids.at(key.first); own != key.second)
      throw Unsupported("{} has the field ids of another table, and column \"{}\" would be misread",
                        file, Join(table.schema().PathOf(own), "."))
          .Hint("`tarn migrate rewrite` copies the rows instead");
  }
  return MappingOf(columns_, ids);
}

NameMapping ParquetFolder::MappingOf(std::span<const Field> fields,
                                     const std::map<FieldId, FieldId>& ids) const {
  NameMapping mapping;
  for (const Field& field : fields) {
    const auto names =
        spellings_.contains(field.id) ? spellings_.at(field.id) : std::set{field.name};
    mapping.push_back(
        {ids.at(field.id), {names.begin(), names.end()}, MappingOf(field.type.fields, ids)});
  }
  return mapping;
}

std::vector<FilePtr> ParquetFolder::Files(const Table& table) const {
  const std::map<FieldId, FieldId> ids = IdsIn(table);
  std::vector<FilePtr> files;
  for (DataFile file : files_) {
    file.spec_id = table.spec().id;
    for (ColumnStats& stats : file.stats) stats.field = ids.at(stats.field);
    std::ranges::sort(file.stats, {}, &ColumnStats::field);
    files.push_back(std::make_shared<DataFile>(std::move(file)));
  }
  return files;
}

}  // namespace tarn::migration
