// Remembers values for a while, and forgets the oldest early if they weigh too much. Thread-safe.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "tarn/base/clock.h"

namespace tarn {

template <typename Value>
class ExpiringMap {
 public:
  ExpiringMap(double seconds, int64_t capacity) : seconds_(seconds), room_(capacity) {}

  void Put(const std::string& key, Value value, int64_t weight = 1) {
    const std::scoped_lock lock(mutex_);
    Remove(key);
    while (!entries_.empty() && (room_ < weight || entries_.front().age.Seconds() > seconds_))
      Remove(entries_.front().key);
    room_ -= weight;
    places_[key] = entries_.insert(entries_.end(), {key, std::move(value), weight});
  }

  std::optional<Value> Find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto place = places_.find(key);
    if (place == places_.end() || place->second->age.Seconds() > seconds_) return std::nullopt;
    return place->second->value;
  }

  void Erase(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    Remove(key);
  }

 private:
  struct Entry {
    std::string key;
    Value value;
    int64_t weight = 0;
    Stopwatch age;
  };

  void Remove(const std::string& key) {
    const auto place = places_.extract(key);
    if (!place) return;
    room_ += place.mapped()->weight;
    entries_.erase(place.mapped());
  }

  double seconds_;
  int64_t room_;
  std::mutex mutex_;
  std::list<Entry> entries_;  // Oldest first.
  std::map<std::string, typename std::list<Entry>::iterator> places_;
};

}  // namespace tarn
