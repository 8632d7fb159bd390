#include "tarn/delta/protocol.h"

#include <algorithm>

#include "tarn/base/error.h"
#include "tarn/base/text.h"

namespace tarn::delta {
namespace {

constexpr int64_t kListingReader = 3;
constexpr int64_t kListingWriter = 7;

// With the least versions that have it.
struct Feature {
  std::string_view name;
  int64_t reader;
  int64_t writer;
};

// Those for generated, identity and default columns are honoured by refusing such columns.
constexpr Feature kFeatures[] = {
    {"appendOnly", 1, 2},
    {"invariants", 1, 2},
    {"checkConstraints", 1, 3},
    {"changeDataFeed", 1, 4},
    {"generatedColumns", 1, 4},
    {"columnMapping", 2, 5},
    {"identityColumns", 1, 6},
    {"allowColumnDefaults", 1, 7},
    {"clustering", 1, 7},
    {"domainMetadata", 1, 7},
    {"icebergCompatV2", 1, 7},
    {"inCommitTimestamp", 1, 7},
    {"materializePartitionColumns", 1, 7},
    {"deletionVectors", 3, 7},
    {"timestampNtz", 3, 7},
    {"typeWidening", 3, 7},
    {"typeWidening-preview", 3, 7},
    {"v2Checkpoint", 3, 7},
    {"vacuumProtocolCheck", 3, 7},
};

const Feature* FindFeature(std::string_view name) {
  const auto* found = std::ranges::find_if(
      kFeatures, [&](const Feature& each) { return EqualsIgnoreCase(each.name, name); });
  return found == std::end(kFeatures) ? nullptr : found;
}

void RequireKnown(const std::set<std::string>& features, std::string_view verb,
                  const TableName& table) {
  std::vector<std::string> unknown;
  std::ranges::copy_if(features, std::back_inserter(unknown),
                       [](const std::string& name) { return FindFeature(name) == nullptr; });
  if (unknown.empty()) return;
  throw Unsupported("cannot {} {}: Tarn lacks the Delta feature {}", verb, table.ToString(),
                    Join(unknown, ", "))
      .Hint("use an engine that has it, or have that engine run ALTER TABLE ... DROP FEATURE");
}

}  // namespace

bool HasFeature(const Protocol& protocol, std::string_view feature) {
  if (protocol.writer >= kListingWriter)
    return std::ranges::contains(protocol.writer_features, feature);
  const Feature* known = FindFeature(feature);
  return known != nullptr && known->writer <= protocol.writer && known->reader <= protocol.reader;
}

void RaiseVersions(Protocol& protocol, int64_t reader, int64_t writer) {
  if (reader > kListingReader || writer > kListingWriter)
    throw Unsupported("there is no Delta protocol ({}, {})", reader, writer);
  if (reader == kListingReader) writer = kListingWriter;
  if (writer == kListingWriter) {
    for (const Feature& feature : kFeatures) {
      if (HasFeature(protocol, feature.name)) protocol.writer_features.emplace(feature.name);
    }
  }
  protocol.reader = std::max(protocol.reader, reader);
  protocol.writer = std::max(protocol.writer, writer);
  if (protocol.reader < kListingReader) return;
  for (const Feature& feature : kFeatures) {
    if (feature.reader > 1 && HasFeature(protocol, feature.name))
      protocol.reader_features.emplace(feature.name);
  }
}

void AddFeature(Protocol& protocol, const std::string& feature) {
  const Feature* known = FindFeature(feature);
  if (known == nullptr) throw Unsupported("Tarn lacks the Delta feature {}", feature);
  if (HasFeature(protocol, known->name)) return;
  RaiseVersions(protocol, known->reader, known->writer);
  if (protocol.writer >= kListingWriter) protocol.writer_features.emplace(known->name);
  if (protocol.reader >= kListingReader && known->reader > 1)
    protocol.reader_features.emplace(known->name);
}

void RequireReadable(const Protocol& protocol, const TableName& table) {
  if (protocol.reader > kListingReader)
    throw Unsupported("cannot read {}: it needs Delta reader version {}", table.ToString(),
                      protocol.reader);
  RequireKnown(protocol.reader_features, "read", table);
}

void RequireWritable(const Protocol& protocol, const TableName& table) {
  RequireReadable(protocol, table);
  if (protocol.writer > kListingWriter)
    throw Unsupported("cannot write to {}: it needs Delta writer version {}", table.ToString(),
                      protocol.writer);
  RequireKnown(protocol.writer_features, "write to", table);
}

}  // namespace tarn::delta
