#include "tarn/maintenance/tier_prices.h"

#include "tarn/base/error.h"
#include "tarn/base/text.h"
#include "tarn/table/tier.h"

namespace tarn {

void TierPrices::Set(std::string_view name, std::string_view dollars) {
  constexpr std::string_view kRetrieval = "-retrieval";
  const double price = ParseNumber<double>(dollars).value_or(-1);
  if (!(price >= 0 && price < 1e6))
    throw Invalid("\"{}\" is not a price", dollars).Hint("write dollars, like 0.023");
  if (name == "monitoring") {
    monitoring_per_thousand = price;
  } else if (name.ends_with(kRetrieval)) {
    retrieval_per_gb[std::to_underlying(
        ParseTier(name.substr(0, name.size() - kRetrieval.size())))] = price;
  } else {
    monthly_per_gb[std::to_underlying(ParseTier(name))] = price;
  }
}

}  // namespace tarn
