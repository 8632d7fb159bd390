// The sole right to do one piece of work, among all processes on a shared database. It is renewed
// in the background, and passes to another once its holder has been silent for its whole duration.
// Only the database's clock counts. Thread-safe.
#pragma once

#include <thread>

#include "tarn/catalog/database.h"

namespace tarn {

inline constexpr int64_t kDefaultLeaseMs = 30'000;

class Lease {
 public:
  // Null if another holds it. Keeps the reference.
  static std::unique_ptr<Lease> TryTake(Database& database, const std::string& name,
                                        int64_t duration_ms);
  // Calls `end` for each lease that has run out, in the transaction that takes it from its holder.
  static void EndExpired(Database& database, const std::function<void(const std::string&)>& end);

  ~Lease();

  // Throws kCancelled if it has been lost.
  void RequireHeld() const;
  // Runs `work` in a transaction, throughout which it is held.
  void Guard(const std::function<void()>& work) const;

 private:
  Lease(Database& database, std::string name, std::string holder, int64_t duration_ms);

  Database& database_;
  const std::string name_;
  const std::string holder_;
  std::jthread renewer_;
};

}  // namespace tarn
