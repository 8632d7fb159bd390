#include "tarn/table/layout.h"

#include <algorithm>

#include "tarn/base/error.h"
#include "tarn/base/text.h"

namespace tarn {

bool PartitionSpec::is_partitioned() const {
  return std::ranges::any_of(
      fields, [](const PartitionField& field) { return field.transform.kind != Transform::kVoid; });
}

std::string PartitionSpec::Describe(const Values& partition, bool escaped) const {
  // Nothing reads values back from a path, so long ones are cut to fit a file name.
  constexpr size_t kLongestPart = 100;
  const auto show = [&](const std::string& text) {
    return escaped ? PercentEncode(text).substr(0, kLongestPart) : text;
  };
  std::vector<std::string> parts;
  for (size_t i = 0; i < fields.size(); ++i) {
    const PartitionField& field = fields[i];
    parts.push_back(show(field.name) + "=" +
                    show(field.transform.Describe(field.source_type, partition[i])));
  }
  return Join(parts, "/");
}

const Field& BindTerm(const Schema& schema, const Term& term) {
  const Field& field = schema.Get(term.column);
  const std::string name = Join(term.column, ".");
  if (!schema.IsScalar(field.id)) {
    throw Invalid("cannot partition, sort or cluster by \"{}\" of type {}", name,
                  ToString(field.type))
        .Hint("use a primitive column that is not inside a list or map");
  }
  if (!term.transform.Accepts(field.type)) {
    throw Invalid("cannot apply {} to column \"{}\" of type {}", term.transform.Name(), name,
                  ToString(field.type))
        .Hint(
            "year, month and day take a date or timestamp; hour a timestamp; truncate an integer, "
            "decimal, string or binary; bucket any type but boolean, float and double");
  }
  return field;
}

std::vector<FieldId> BindClustering(const Schema& schema, std::span<const FieldPath> columns) {
  if (columns.size() > kMostClusteringKeys)
    throw Invalid("CLUSTER BY takes at most {} columns", kMostClusteringKeys)
        .Hint("each column weakens the others");
  std::vector<FieldId> keys;
  for (const FieldPath& column : columns) {
    const FieldId key = BindTerm(schema, {column}).id;
    if (std::ranges::contains(keys, key))
      throw Invalid("CLUSTER BY names \"{}\" twice", Join(column, "."));
    keys.push_back(key);
  }
  return keys;
}

}  // namespace tarn
