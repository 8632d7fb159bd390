// The tables that a pipeline cannot feed, which their own metadata does not show. It asks the
// catalog once, and never Kafka.
#pragma once

#include <map>

#include "tarn/catalog/catalog.h"
#include "tarn/maintenance/health.h"

namespace tarn {

class StoppedFeeds {
 public:
  // Of the pipelines that the catalog's caller may see.
  explicit StoppedFeeds(const Catalog& catalog);

  bool Affects(const TableName& table) const;
  // With the table's finding in first place, if it has one.
  Health AddedTo(Health health, const TableName& table) const;

 private:
  std::map<std::string, Finding> findings_;  // A spec may name its table in any letter case.
};

}  // namespace tarn
