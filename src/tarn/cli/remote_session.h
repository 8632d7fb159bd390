// A SQL session on a server.
#pragma once

#include "tarn/cli/api_client.h"
#include "tarn/sql/executor.h"

namespace tarn::cli {

class RemoteSession final : public sql::Executor {
 public:
  explicit RemoteSession(RemoteApi& api);
  ~RemoteSession() override;

  void Execute(const sql::Script& script, sql::ResultSink& sink,
               const std::stop_token& stop) override;
  bool in_transaction() const override { return in_transaction_; }
  std::vector<std::string> Completions(std::string_view text, std::string_view prefix) override;

 private:
  RemoteApi& api_;
  std::string id_;
  bool in_transaction_ = false;
};

}  // namespace tarn::cli
