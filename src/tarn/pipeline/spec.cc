#include "tarn/pipeline/spec.h"

#include <set>

#include "tarn/base/calendar.h"
#include "tarn/base/crypto.h"
#include "tarn/base/text.h"

namespace tarn::pipeline {

namespace {

TableName WithTopic(TableName table, std::string topic) {
  constexpr std::string_view kMark = "{topic}";
  std::ranges::replace_if(topic, [](char c) { return !IsLetter(c) && !IsDigit(c); }, '_');
  if (const size_t at = table.name.find(kMark); at != std::string::npos)
    table.name.replace(at, kMark.size(), topic);
  return table;
}

}  // namespace

kafka::Settings ClusterSpec::ClientSettings() const {
  kafka::Settings settings;
  for (const auto& [key, setting] : client) settings[key] = setting.Resolve();
  return settings;
}

kafka::RegistrySettings ClusterSpec::Registry() const {
  const auto get = [&](const char* key) {
    return registry.contains(key) ? registry.at(key).Resolve() : "";
  };
  kafka::RegistrySettings settings{get("Url"), "", get("CaFile")};
  while (settings.url.ends_with('/')) settings.url.pop_back();
  if (registry.contains("Username"))
    settings.authorization = "Basic " + ToBase64(get("Username") + ":" + get("Password"));
  if (registry.contains("Token")) settings.authorization = "Bearer " + get("Token");
  return settings;
}

Origin Origin::Parse(std::string_view text) {
  for (const auto& [word, kind] : {std::pair("earliest", kEarliest),
                                   {"latest", kLatest},
                                   {"table", kRows},
                                   {"committed", kCommitted}}) {
    if (text == word) return {kind};
  }
  if (const auto moment = text.contains('-') ? ParseMoment(text) : std::nullopt)
    return {kTime, std::max<int64_t>(0, moment->seconds * 1000 + moment->nanos / 1'000'000)};
  Origin origin{kOffsets};
  for (const std::string& part : Split(text, ',')) {
    const size_t colon = part.find(':');
    const auto partition =
        colon == std::string::npos ? -1 : ParseNumber<int32_t>(Trim(part.substr(0, colon)));
    const auto offset = ParseNumber<int64_t>(Trim(part.substr(colon + 1)));
    if (!partition || !offset || part.contains('-')) {
      origin.offsets.clear();
      break;
    }
    origin.offsets[*partition] = *offset;
  }
  if (origin.offsets.empty())
    throw Invalid("\"{}\" is no place in a topic", text)
        .Hint(
            "give earliest, latest, a time such as 2025-03-01T00:00Z, an offset, or "
            "PARTITION:OFFSET,...");
  return origin;
}

bool Spec::Takes(const std::string& other) const {
  // Those of Kafka and its registry start with an underscore.
  return pattern ? !other.starts_with('_') && std::regex_match(other, *pattern) : other == topic;
}

TableName Spec::TableFor(const std::string& of_topic) const { return WithTopic(table, of_topic); }

TableName Spec::DeadLettersFor(const std::string& of_topic) const {
  return WithTopic(dead_letter_table.value_or(TableName{table.space, table.name + "_dead_letters"}),
                   of_topic);
}

Securable Spec::Target() const {
  return pattern && table.name.contains("{topic}") ? Securable::Namespace(table.space)
                                                   : Securable(TableFor(topic));
}

std::vector<std::string> TopicsOf(const kafka::Client& client, std::span<const SpecPtr> pipelines) {
  std::set<std::string> names;
  std::optional<std::vector<std::string>> all;
  for (const SpecPtr& spec : pipelines) {
    if (!spec->pattern) {
      names.insert(spec->topic);
      continue;
    }
    if (!all) all = client.ListTopics();
    std::ranges::copy_if(*all, std::inserter(names, names.end()),
                         [&](const std::string& name) { return spec->Takes(name); });
  }
  return {names.begin(), names.end()};
}

}  // namespace tarn::pipeline
