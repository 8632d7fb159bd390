// All that is wrong with an input, so that one attempt shows it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tarn/base/error.h"

namespace tarn {

struct Problem {
  std::string field;  // Such as `Columns[2].Type`.
  std::string message;
};

class InvalidFields : public Error {
 public:
  explicit InvalidFields(std::vector<Problem> problems);
  const std::vector<Problem>& problems() const { return problems_; }

 private:
  std::vector<Problem> problems_;
};

// An error's message and hint on one line.
std::string OneLine(const Error& error);

class Problems {
 public:
  void Add(std::string field, std::string message) {
    all_.push_back({std::move(field), std::move(message)});
  }
  // Notes what `check` throws, and then returns false. Failures that say nothing of the input, such
  // as an outage, pass through.
  bool Try(const std::string& field, const std::function<void()>& check);

  const std::vector<Problem>& all() const { return all_; }
  void ThrowIfAny() const;

 private:
  std::vector<Problem> all_;
};

// Whether another input could do better.
bool BlamesInput(const Error& error);
// Whether what was to be read is missing or corrupt.
bool IsDamage(const Error& error);

}  // namespace tarn
