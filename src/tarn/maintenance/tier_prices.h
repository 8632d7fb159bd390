// What storage costs, in dollars. A GB is 2^30 bytes, as on S3.
#pragma once

#include <array>
#include <string_view>

namespace tarn {

struct TierPrices {
  // `name` is a tier, a tier followed by `-retrieval`, or `monitoring`.
  void Set(std::string_view name, std::string_view dollars);

  // By tier.
  std::array<double, 3> monthly_per_gb = {0.023, 0.0125, 0.004};
  std::array<double, 3> retrieval_per_gb = {0, 0.01, 0.03};
  std::array<int, 3> least_days = {0, 30, 90};

  double monitoring_per_thousand = 0.0025;  // Of the objects that Intelligent-Tiering moves.
};

}  // namespace tarn
