#include "tarn/delta/snapshot.h"

#include <ranges>
#include <unordered_set>

#include "tarn/base/error.h"

namespace tarn::delta {
namespace {

// Goes from the newest action to the oldest, and keeps the first for each file.
void ReplayFiles(const Snapshot& base, std::span<const Actions> commits, Snapshot& next) {
  std::unordered_set<std::string> seen;
  bool keeps_tombstones = true;
  for (const Actions& commit : commits | std::views::reverse) {
    keeps_tombstones &= !commit.erases();
    for (const FileActionPtr& file : commit.adds | std::views::reverse) {
      if (seen.insert(file->Key()).second) next.files.push_back(file);
    }
    for (const FileActionPtr& file : commit.removes | std::views::reverse) {
      if (seen.insert(file->Key()).second && keeps_tombstones) next.tombstones.push_back(file);
    }
  }
  const auto inherit = [&](std::span<const FileActionPtr> old, std::vector<FileActionPtr>& files) {
    for (const FileActionPtr& file : old | std::views::reverse) {
      if (seen.empty() || !seen.contains(file->Key())) files.push_back(file);
    }
    std::ranges::reverse(files);
  };
  inherit(base.files, next.files);
  inherit(std::span(base.tombstones).first(keeps_tombstones ? base.tombstones.size() : 0),
          next.tombstones);
}

}  // namespace

std::vector<FieldId> Snapshot::clustering() const {
  std::vector<FieldId> keys;
  if (!domains.contains(kClusteringDomain)) return keys;
  Reading("the table's clustering", [&] {
    const Json json = ParseJson(domains.at(kClusteringDomain).configuration);
    for (const Json& column : json.at("clusteringColumns")) {
      const Field* field = FindPhysical(
          *definition->schema,
          column.is_array() ? column.get<FieldPath>() : FieldPath{column.get<std::string>()});
      if (field != nullptr) keys.push_back(field->id);
    }
  });
  return keys;
}

SnapshotPtr Replay(const Snapshot& base, std::span<const Actions> commits, int64_t version) {
  auto next = std::make_shared<Snapshot>(Snapshot{.version = version,
                                                  .definition = base.definition,
                                                  .transactions = base.transactions,
                                                  .domains = base.domains});
  const Protocol* protocol = nullptr;
  const Metadata* metadata = nullptr;
  for (const Actions& commit : commits) {
    if (commit.protocol) protocol = &*commit.protocol;
    if (commit.metadata) metadata = &*commit.metadata;
    for (const auto& [application, transaction] : commit.transactions)
      next->transactions[application] = transaction;
    for (const auto& [name, domain] : commit.domains) next->domains[name] = domain;
  }
  std::erase_if(next->domains, [](const auto& entry) { return entry.second.is_removed; });
  if (!base.definition && (protocol == nullptr || metadata == nullptr))
    throw Corrupt("version {} has no {}", version, protocol == nullptr ? "protocol" : "metadata");
  if (protocol != nullptr || metadata != nullptr) {
    next->definition = std::make_shared<const Definition>(
        protocol != nullptr ? *protocol : base.definition->protocol,
        metadata != nullptr ? *metadata : base.definition->metadata);
  }
  ReplayFiles(base, commits, *next);
  return next;
}

}  // namespace tarn::delta
