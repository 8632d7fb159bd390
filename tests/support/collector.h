// Runs SQL, and keeps its result as text.
#pragma once

#include "tarn/base/text.h"
#include "tarn/sql/session.h"

namespace tarn::test {

using Rows = std::vector<std::string>;

// The last result, with commas between cells.
inline Rows Collect(sql::Session& session, const std::string& script,
                    const std::stop_token& stop = {}) {
  struct Collector final : sql::ResultSink {
    void Begin(std::span<const sql::ResultColumn>) override { rows.clear(); }
    void Row(std::span<const sql::Cell> cells) override {
      std::vector<std::string> texts;
      for (const sql::Cell& cell : cells) texts.push_back(cell.value_or("NULL"));
      rows.push_back(Join(texts, ","));
    }
    void End() override {}
    Rows rows;
  } result;
  session.Execute({script}, result, stop);
  return result.rows;
}

}  // namespace tarn::test
