#pragma once

// Membership of a consumer group, which decides who reads a partition and shows lag to Kafka's
// tools. It fetches nothing: where reading starts is the table's to say, and takes time to learn.

#include <set>

#include "tarn/kafka/client.h"

namespace tarn::kafka {

using Assignment = std::map<std::string, std::set<int32_t>>;

// Client's functions and Commit are thread-safe. The others are for one thread.
class GroupMember : public Client {
 public:
  GroupMember(const Settings& settings, const std::string& group);
  // Leaves the group, so that the others take over at once.
  ~GroupMember();

  void Subscribe(const std::set<std::string>& topics);
  // Takes part in a rebalance, if one is under way. Throws if the client is beyond recovery.
  void Poll();
  // Why the group does not let it in, if it does not.
  const std::string& refusal() const { return refusal_; }
  const Assignment& assignment() const { return assignment_; }
  // Does not wait for the answer.
  void Commit(const TopicOffsets& offsets) const;

 private:
  void Serve();

  Assignment assignment_;
  std::string refusal_;
};

}  // namespace tarn::kafka
