#include "tarn/delta/conflicts.h"

#include <unordered_map>
#include <unordered_set>

#include "tarn/base/error.h"
#include "tarn/delta/files.h"
#include "tarn/table/commit_errors.h"
#include "tarn/table/pruning.h"

namespace tarn::delta {
namespace {

// What decides how files are written, and which rows they may hold.
auto RulesOf(const Definition& definition) {
  Properties settings = definition.configuration();
  std::erase_if(settings, [](const auto& entry) { return !entry.first.starts_with("delta."); });
  return std::tuple(definition.protocol, definition.metadata.schema,
                    definition.metadata.partition_columns, settings);
}

std::string NameOf(int64_t version, const Actions& commit) {
  return fmt::format("version {} ({})", version, commit.info ? commit.info->operation : "");
}

// The first commit after `read` that passes `test`, as far as the log still tells.
std::string Culprit(const Log& log, int64_t read, int64_t last,
                    const std::function<bool(const Actions&)>& test) {
  try {
    for (int64_t version = read + 1; version <= last; ++version) {
      if (const Actions commit = log.Read(version, version)[0]; test(commit))
        return NameOf(version, commit);
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
  }
  return "another commit";
}

// Why the commits since `read` may have changed what the filters found; empty if they have not.
std::string ChangeToRead(std::span<const Predicate> filters, const Snapshot& read, int64_t last,
                         const Log& log) {
  const FileDecoder decoder(read.definition, read.definition->schema, log.location());
  const auto might_match = [&](const FileAction& action) {
    const FilePtr file = decoder.Decode(action).file;
    return std::ranges::any_of(filters, [&](const Predicate& filter) {
      return MightMatch(filter, *file, decoder.spec());
    });
  };
  // A `remove` need not repeat the statistics.
  std::unordered_map<std::string, const FileAction*> known;
  for (const FileActionPtr& file : read.files) known[file->Key()] = file.get();
  const std::vector<Actions> commits = log.Read(read.version + 1, last);
  for (int64_t version = read.version; const Actions& commit : commits) {
    const std::string which = NameOf(++version, commit);
    if (commit.protocol) return which + " changed its protocol";
    for (const FileActionPtr& file : commit.adds) {
      known[file->Key()] = file.get();
      if (file->changes_data && might_match(*file))
        return which + " added rows that this change might have to see, in " + file->path;
    }
    for (const FileActionPtr& file : commit.removes) {
      const auto add = known.find(file->Key());
      if (file->changes_data && add != known.end() && might_match(*add->second))
        return which + " removed rows that this change has read, in " + file->path;
    }
  }
  return "";
}

}  // namespace

void CheckNoConflict(const Reliance& reliance, const Snapshot& read, const Snapshot& current,
                     const Log& log, const TableName& name) {
  const auto refuse = [&](const std::string& reason) { return CommitRefused(name, reason); };
  const Definition& before = *read.definition;
  const Definition& now = *current.definition;
  if (before.metadata.id != now.metadata.id || current.version < read.version)
    throw refuse("another table has taken its place");
  if (RulesOf(before) != RulesOf(now) ||
      (reliance.on_all_metadata &&
       (before.metadata != now.metadata || read.domains != current.domains)))
    throw refuse(Culprit(log, read.version, current.version,
                         [](const Actions& commit) {
                           return commit.protocol || commit.metadata || !commit.domains.empty();
                         }) +
                 " changed its protocol, columns or properties");
  if (!reliance.removed.empty()) {
    std::unordered_set<std::string> live;
    for (const FileActionPtr& file : current.files) live.insert(file->Key());
    for (const FileActionPtr& file : reliance.removed) {
      if (live.contains(file->Key())) continue;
      const auto removes_it = [&](const Actions& commit) {
        return std::ranges::contains(commit.removes, file->Key(), &FileAction::Key);
      };
      throw refuse(Culprit(log, read.version, current.version, removes_it) +
                   " removed or changed rows of " + file->path);
    }
  }
  if (reliance.read_filters.empty()) return;
  std::string reason;
  try {
    reason = ChangeToRead(reliance.read_filters, read, current.version, log);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
    reason = "the log no longer tells what other commits did meanwhile";
  }
  if (!reason.empty()) throw refuse(reason);
}

}  // namespace tarn::delta
