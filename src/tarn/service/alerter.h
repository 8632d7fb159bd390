// Turns faults into alerts, and tells each to the webhook of whoever can mend it: once when it
// fires and once when it is resolved, or more often if a reply was lost.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <set>

#include <nlohmann/json.hpp>

#include "tarn/base/units.h"
#include "tarn/catalog/catalog.h"

namespace tarn {

struct AlertSettings {
  std::string routes_file;
  int64_t patience_ms = 60'000;  // With a fault that may pass.
};

// Their URLs are secrets, which no message or log may hold.
struct Webhooks {
  // Throws, with the line, on a file that is wrong. An empty name gives none.
  static Webhooks Read(const std::string& file);
  // The platform's stands in for an owner who has none. Empty if there is none at all.
  const std::string& For(const Fault& fault) const;

  std::string platform;
  std::map<std::string, std::string> owners;  // By names in lower case.
};

nlohmann::json AlertJson(const Alert& alert);

class Alerter {
 public:
  // Gets each attempt to tell an alert, with the reason if it failed, and as an empty alert each
  // failure to look for faults.
  using Observer = std::function<void(const Alert&, const std::string& error)>;

  Alerter(const Catalog& catalog, const AlertSettings& settings, Observer observe);

  // Returns after `stop`.
  void Run(const std::stop_token& stop);
  // An optimizer has failed on the table. Thread-safe.
  void Suspect(const TableName& table);

 private:
  void LookForFaults();
  // Returns when there is next something to tell.
  int64_t Deliver(const std::stop_token& stop) const;

  const Catalog catalog_;
  const int64_t patience_ms_;
  const Webhooks webhooks_;
  const Observer observe_;
  std::mutex mutex_;
  std::set<TableName> suspects_;
  std::map<std::string, int64_t> unreachable_;
  std::atomic<bool> has_news_ = false;
};

}  // namespace tarn
