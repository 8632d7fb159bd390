// Makes up what users, pipelines and optimizers do.
#pragma once

#include "simulation/judge.h"
#include "tarn/maintenance/optimizers.h"

namespace tarn::simulation {

Setup DrawSetup(Dice& dice, bool is_delta);

class Steps {
 public:
  // Keeps the references.
  Steps(Dice& dice, const Setup& setup, Topic& topic, const Judge& judge);

  // The kinds that this table can have.
  std::vector<std::string> names() const;
  Step Named(const std::string& name);
  // What the process does next.
  Step For(Process& process);
  Step Commit(Process& process);
  // Takes all of the topic that is left.
  Step Drain();

 private:
  // A statement, and what it does.
  struct Edit {
    std::string sql;
    std::function<void(State&)> apply;
  };
  struct Choice {
    std::string name;
    int weight = 0;
    std::function<Step()> make;
  };

  Filter DrawFilter();
  Edit Insert(const std::string& table);
  Edit Delete(const std::string& table);
  Edit Update(const std::string& table);
  Edit Merge(const std::string& table);
  Edit Several();

  Step Write(Edit (Steps::*edit)(const std::string&));
  Step Transaction();
  Step Begin(Process& process);
  Step Restore();
  Step MoveRef();
  Step Alter();
  Step Query();
  Step Look();
  Step Erase();
  Step Optimize();
  Step Ingest(int64_t most);
  void Produce();

  Dice& dice_;
  const Setup& setup_;
  Topic& topic_;
  const Judge& judge_;
  std::vector<Choice> choices_;
  int64_t next_id_ = 0;
  int64_t next_name_ = 0;
  std::map<std::string, std::function<void(State&)>> open_;  // Transactions, by process.
};

}  // namespace tarn::simulation
