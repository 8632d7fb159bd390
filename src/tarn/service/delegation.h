// Lends engines access to the files of one table on S3, as far as their grants go. Thread-safe.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "tarn/catalog/catalog.h"
#include "tarn/storage/s3_delegation.h"

namespace tarn {

struct DelegationSettings {
  bool uses_sts = true;
  StsSettings sts;
};

class Delegation {
 public:
  Delegation(std::shared_ptr<S3Service> s3, DelegationSettings settings)
      : s3_(std::move(s3)), settings_(std::move(settings)) {}

  S3Service& StoreOf(const FoundTable& table) const { return table.s3 ? *table.s3 : *s3_; }
  // AWS's own STS needs a role to assume. Keys that another catalog has lent cannot be narrowed to
  // a caller's grants, and so only sign.
  bool VendsKeys(const FoundTable& table) const {
    return !table.s3 && settings_.uses_sts &&
           (!settings_.sts.role.empty() || !s3_->endpoint().empty());
  }

  // Empty for a table that is not on S3.
  static S3Scope ScopeOf(const Caller& caller, const FoundTable& table);

  TemporaryKeys KeysFor(const Caller& caller, const S3Scope& scope);
  // Throws kDenied unless all that the request does is within the caller's scope on the table.
  S3Request SignFor(const Caller& caller, const FoundTable& table, const S3Request& request);

 private:
  std::shared_ptr<S3Service> s3_;
  DelegationSettings settings_;
  std::mutex mutex_;
  std::map<std::pair<std::string, S3Scope>, TemporaryKeys> keys_;
};

}  // namespace tarn
