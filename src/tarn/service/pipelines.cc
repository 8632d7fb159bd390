#include "tarn/service/pipelines.h"

#include <ranges>
#include <set>

#include <nlohmann/json.hpp>

#include "tarn/base/ids.h"
#include "tarn/base/text.h"
#include "tarn/service/pipeline_specs.h"

namespace tarn {

namespace {

template <typename Stored>
std::optional<Stored> FindStored(const std::vector<Stored>& all, const std::string& name) {
  const auto found = std::ranges::find(all, name, &Stored::name);
  return found != all.end() ? std::optional(*found) : std::nullopt;
}

template <typename Stored>
Declared Compare(const std::optional<Stored>& old, const Stored& declared, const char* what,
                 bool replaces) {
  if (!old) return Declared::kCreated;
  if (old->spec == declared.spec) return Declared::kUnchanged;
  if (replaces) return Declared::kReplaced;
  throw Error(ErrorKind::kAlreadyExists, "the {} {} already exists, with another spec", what,
              old->name)
      .Hint("add --replace, or use PUT");
}

}  // namespace

StoredCluster Pipelines::Cluster(const std::string& name) const {
  if (auto cluster = FindStored(catalog_.pipelines().Clusters(), name)) return *std::move(cluster);
  throw NotFound("the \"cluster\" {} does not exist", name)
      .Hint("declare it with a KafkaCluster document");
}

int64_t CountLetters(const Table& letters) {
  int64_t count = 0;
  for (const ScanPlan plan = letters.Plan(letters.Head(), {}); const FileTask& task : plan.tasks)
    count += task.file->rows - letters.DeletedPositions(task).size();
  return count;
}

Declared Pipelines::DeclareCluster(const std::string& name, const std::string& spec,
                                   bool replaces) const {
  catalog_.caller().RequireAdministrator("declare a Kafka cluster");
  const StoredCluster cluster{name, spec, fmt::format("tarn-{}-{}", name, NewUuid().substr(0, 8))};
  ParseCluster(cluster);
  const Declared outcome =
      Compare(FindStored(catalog_.pipelines().Clusters(), name), cluster, "cluster", replaces);
  if (outcome != Declared::kUnchanged) catalog_.pipelines().PutCluster(cluster);
  return outcome;
}

// A consumer reads a partition from one offset, so two readers of a topic need two groups.
std::string Pipelines::FreeLane(const pipeline::Spec& spec) const {
  if (spec.pattern) return "." + spec.name;
  std::set<std::string> taken;
  for (const StoredPipeline& stored : catalog_.pipelines().Pipelines()) {
    if (stored.cluster != spec.cluster || stored.name == spec.name ||
        !stored.spec.contains(Quote(spec.topic, '"')))
      continue;
    const pipeline::SpecPtr other = ParsePipeline(stored);
    if (other->topic != spec.topic) continue;
    if (EqualsIgnoreCase(other->TableFor(spec.topic).ToString(),
                         spec.TableFor(spec.topic).ToString()))
      throw Invalid("the pipeline {} already takes this \"topic\" into this table", other->name);
    taken.insert(stored.lane);
  }
  std::string lane;
  for (int number = 2; taken.contains(lane); ++number) lane = fmt::format("-{}", number);
  return lane;
}

Declared Pipelines::Declare(const std::string& name, const std::string& spec_text,
                            bool replaces) const {
  catalog_.caller().RequireAdministrator("declare a pipeline");
  StoredPipeline stored{.name = name, .spec = spec_text};
  const pipeline::SpecPtr spec = ParsePipeline(stored);
  stored.cluster = Cluster(spec->cluster).name;
  RequireRegistry(*spec, ParseCluster(Cluster(spec->cluster)));
  const auto old = FindStored(catalog_.pipelines().Pipelines(), name);
  const Declared outcome = Compare(old, stored, "pipeline", replaces);
  if (outcome == Declared::kUnchanged) return outcome;
  FreeLane(*spec);
  if (spec->origin.kind != pipeline::Origin::kEarliest) {
    // Settled now, so that no record is missed between this and the first commit.
    const kafka::Client client(ParseCluster(Cluster(spec->cluster)).ClientSettings());
    ForEachTopic(spec, "", [&](const pipeline::Site& site, const pipeline::ClusterSpec&) {
      const TablePtr table = site.FindOrDefineTable();
      site.RequireUnused(*table);
      if (table->BookmarkOf(site.source()).value_or(Bookmark()).offsets.empty())
        MoveTo(site, client, spec->origin);
    });
  }
  stored.is_paused = old && old->is_paused;
  catalog_.Atomically([&] {
    stored.lane = FreeLane(*spec);
    catalog_.pipelines().PutPipeline(stored);
  });
  return outcome;
}

PipelineInfo Pipelines::Find(const std::string& name, Privilege privilege) const {
  if (const auto stored = FindStored(catalog_.pipelines().Pipelines(), name)) {
    const pipeline::SpecPtr spec = ParsePipeline(*stored);
    if (catalog_.caller().Has(privilege, spec->Target()))
      return {*stored, spec, ParseCluster(Cluster(spec->cluster)).group + spec->lane};
  }
  if (catalog_.caller().is_administrator())
    throw NotFound("there is no pipeline {}", name).Hint("`tarn pipeline list` names them");
  throw Error(ErrorKind::kDenied, "{} lacks {} on the table of the pipeline {}",
              catalog_.caller().name, ToString(privilege), name);
}

std::vector<PipelineInfo> Pipelines::List() const {
  std::map<std::string, std::string> groups;
  for (const StoredCluster& cluster : catalog_.pipelines().Clusters())
    groups[cluster.name] = ParseCluster(cluster).group;
  std::vector<PipelineInfo> all;
  for (const StoredPipeline& stored : catalog_.pipelines().Pipelines()) {
    const pipeline::SpecPtr spec = ParsePipeline(stored);
    if (catalog_.caller().Has(Privilege::kSelect, spec->Target()))
      all.push_back({stored, spec, groups[stored.cluster] + stored.lane});
  }
  return all;
}

void Pipelines::AddStatus(std::span<PipelineInfo> pipelines) const {
  std::map<std::string, std::vector<PipelineInfo*>> by_cluster;
  for (PipelineInfo& info : pipelines) by_cluster[info.stored.cluster].push_back(&info);
  // At once, since each that is down takes seconds to tell.
  ParallelFor(by_cluster.size(), 16, [&](size_t number) {
    const auto& [cluster, infos] = *std::next(by_cluster.begin(), static_cast<ptrdiff_t>(number));
    const auto specs =
        infos | std::views::transform(&PipelineInfo::spec) | std::ranges::to<std::vector>();
    for (size_t i = 0;
         pipeline::Status& status : StatusOf(catalog_, ParseCluster(Cluster(cluster)), specs))
      infos[i++]->status = std::move(status);
  });
}

void Pipelines::ForEachTopic(const pipeline::SpecPtr& spec, const std::string& topic,
                             const TopicWork& work) const {
  if (!topic.empty() && !spec->Takes(topic))
    throw Invalid("the pipeline {} does not read the topic {}", spec->name, topic);
  const pipeline::ClusterSpec cluster = ParseCluster(Cluster(spec->cluster));
  std::vector<std::string> topics = {topic.empty() ? spec->topic : topic};
  if (topics[0].empty())
    topics = pipeline::TopicsOf(kafka::Client(cluster.ClientSettings()), {&spec, 1});
  payload::SchemaCache schemas(cluster.Registry());
  // The dead letters belong to the pipeline, so a privilege on its table is enough for them too.
  const Catalog catalog = catalog_.Unchecked();
  for (const std::string& each : topics)
    work({catalog, engine_, schemas, spec, each, stop_}, cluster);
}

void Pipelines::Resume(const std::string& name, const std::string& topic,
                       const std::string& from) const {
  const pipeline::SpecPtr spec = Find(name, Privilege::kManage).spec;
  const std::string detail =
      from.empty() ? "" : fmt::format("{}{} from {}", topic.empty() ? "" : " ", topic, from);
  if (from.empty() && !topic.empty())
    throw Invalid("--topic needs --from").Hint("without both, every paused topic resumes");
  std::set<std::string> moved;
  if (!from.empty()) {
    const auto origin = pipeline::Origin::Parse(from);
    if (spec->pattern && topic.empty() && origin.kind == pipeline::Origin::kOffsets)
      throw Invalid("offsets belong to one topic").Hint("name it with --topic");
    const kafka::Client client(ParseCluster(Cluster(spec->cluster)).ClientSettings());
    ForEachTopic(spec, topic, [&](const pipeline::Site& site, const pipeline::ClusterSpec&) {
      if (topic.empty()) site.RequireUnused(*site.FindOrDefineTable());
      MoveTo(site, client, origin);
      moved.insert(site.topic);
    });
  } else if (!spec->pattern) {
    ForEachTopic(spec, topic, [&](const pipeline::Site& site, const pipeline::ClusterSpec&) {
      const TablePtr table = catalog_.FindTable(site.table_name());
      if (const auto bookmark = table ? table->BookmarkOf(site.source()) : std::nullopt)
        site.RequireBookmark(*table, {bookmark->incarnation});
    });
  }
  catalog_.pipelines().SetPaused(name, spec->Target(), false, detail, moved);
  for (const StreamState& stream : catalog_.pipelines().Streams(name)) {
    if (from.empty() && stream.needs_origin() && spec->Takes(stream.topic))
      throw Conflict("{} stays paused: {}", stream.topic, stream.error);
  }
}

pipeline::VerifyReport Pipelines::Verify(const std::string& name, const std::string& topic,
                                         const pipeline::Range& range,
                                         std::optional<int64_t> sample) const {
  pipeline::VerifyReport report;
  ForEachTopic(
      Find(name, Privilege::kManage).spec, topic,
      [&](const pipeline::Site& site, const pipeline::ClusterSpec& cluster) {
        if (!topic.empty() || !site.spec->pattern || catalog_.names().Find(site.table_name()))
          pipeline::Verify(site, cluster.ClientSettings(), range, sample, report);
      });
  return report;
}

pipeline::ReplayReport Pipelines::Replay(const std::string& name, const std::string& topic,
                                         bool force) const {
  const pipeline::SpecPtr spec = Find(name, Privilege::kManage).spec;
  if (spec->mode != pipeline::Spec::kAppend && !force)
    throw Invalid("a replayed change would replace any later change of its key")
        .Hint("add --force if these keys have had none");
  pipeline::ReplayReport report;
  ForEachTopic(spec, topic, [&](const pipeline::Site& site, const pipeline::ClusterSpec&) {
    if (catalog_.names().Find(site.table_name())) pipeline::Replay(site, report);
  });
  return report;
}

int64_t Pipelines::Republish(const std::string& name, const std::string& topic,
                             const pipeline::Range& range, const std::string& to_cluster,
                             const std::string& to_topic, bool repartitions) const {
  catalog_.caller().RequireAdministrator("write to Kafka");
  const pipeline::SpecPtr spec = Find(name, Privilege::kManage).spec;
  if (spec->pattern && topic.empty())
    throw Invalid("the pipeline {} has several topics", name).Hint("name one with --topic");
  const kafka::Settings target =
      ParseCluster(Cluster(to_cluster.empty() ? spec->cluster : to_cluster)).ClientSettings();
  int64_t count = 0;
  ForEachTopic(spec, topic, [&](const pipeline::Site& site, const pipeline::ClusterSpec&) {
    count = pipeline::Republish(site, range, target, to_topic, repartitions);
    catalog_.records().Add("republish", site.table_name(),
                           fmt::format("{} to {}", Counted(count, "record"), to_topic));
  });
  return count;
}

}  // namespace tarn
