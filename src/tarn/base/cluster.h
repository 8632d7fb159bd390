// Machines on which `tarn worker` can run. Thread-safe.
#pragma once

#include <cstdint>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

namespace tarn {

class Cluster {
 public:
  virtual ~Cluster() = default;

  // Work of more bytes than this goes to the cluster unasked.
  virtual int64_t threshold() const = 0;

  // Each worker gets `shared` and one task, and all are lines of text. A task may run more than
  // once, and the result is that of one run which ended well. They are in the order of the tasks.
  virtual std::vector<std::string> Run(const std::string& title, const std::string& shared,
                                       std::span<const std::string> tasks,
                                       const std::stop_token& stop) const = 0;
};

}  // namespace tarn
