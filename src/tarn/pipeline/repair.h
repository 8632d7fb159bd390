#pragma once

// What an operator does to one topic after a fault.

#include "tarn/pipeline/site.h"

namespace tarn::pipeline {

// Moves the bookmark, which fences a running writer. Offsets that `origin` leaves out stay.
void MoveTo(const Site& site, const kafka::Client& client, const Origin& origin);

struct ReplayReport {
  int64_t replayed = 0;
  int64_t remaining = 0;
  std::string last_reason;
};

// Decodes the dead letters again. Each that works leaves their table and enters the pipeline's in
// one commit.
void Replay(const Site& site, ReplayReport& report);

}  // namespace tarn::pipeline
