// Joins lambdas into one visitor for std::visit.
#pragma once

namespace tarn {

template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

}  // namespace tarn
