// Alerts that are firing, or whose end has yet to be told. Several servers may share them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tarn/catalog/actor.h"

namespace tarn {

struct Fault {
  std::string cause;
  bool is_owners = false;  // If not, it is the platform's to mend.
  std::string owner;
  TableName table;  // Empty for one that concerns no single table.
  std::string pipeline;
  std::string topic;
  std::string summary;
  bool may_pass = false;  // By itself, so it has to last before anyone is told.
};

// By a key that stays the same for as long as the fault does.
using Faults = std::map<std::string, Fault>;

struct Alert {
  bool IsFiring(int64_t now_ms) const { return resolved_ms == 0 && now_ms >= fires_ms; }

  std::string id;
  std::string key;
  Fault fault;
  int64_t since_ms = 0;
  int64_t fires_ms = 0;
  int64_t resolved_ms = 0;  // 0 while the fault lasts.
  // These three are about telling its present state.
  bool is_delivered = false;
  int64_t attempts = 0;
  int64_t attempt_ms = 0;
};

class AlertStore {
 public:
  explicit AlertStore(const Actor& actor) : actor_(actor) {}

  // Oldest first. It does not filter by privilege.
  std::vector<Alert> All() const;
  // Opens an alert for each new fault, and resolves those of faults that are over. Writes only if
  // there is such a change.
  void Reconcile(const Faults& faults, int64_t patience_ms) const;
  // Takes the next attempt, and puts off the one after. False if another server was quicker.
  bool Claim(const Alert& alert, int64_t retry_ms) const;
  // A resolved alert is forgotten.
  void NoteDelivery(const Alert& alert) const;

 private:
  const Actor& actor_;
};

}  // namespace tarn
