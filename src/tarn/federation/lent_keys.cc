#include "tarn/federation/lent_keys.h"

#include "tarn/iceberg/metadata_json.h"

namespace tarn::federation {
namespace {

// The credentials with the longest prefix come first, then the table's settings, then the
// catalog's.
Properties StorageSettings(RestClient& client, const Json& reply) {
  const std::string folder = reply.at("metadata").at("location").get<std::string>() + "/";
  Properties settings;
  for (int64_t longest = -1; const Json& each : iceberg::Items(reply, "storage-credentials")) {
    const std::string prefix = each.at("prefix");
    if (!folder.starts_with(prefix) || std::ssize(prefix) <= longest) continue;
    longest = std::ssize(prefix);
    settings = iceberg::ParseProperties(each.at("config"));
  }
  settings.merge(iceberg::ParseProperties(iceberg::Items(reply, "config")));
  settings.merge(client.Configuration());
  return settings;
}

}  // namespace

struct LentKeys::Loan {
  void Take(const Properties& settings) {
    const int64_t expires_ms = GetNumber(settings, "s3.session-token-expires-at-ms", 0);
    const int64_t now_ms = SystemClock().NowMs();
    const std::scoped_lock lock(mutex);
    keys = {GetText(settings, "s3.access-key-id", ""),
            GetText(settings, "s3.secret-access-key", ""),
            GetText(settings, "s3.session-token", "")};
    // Temporary keys live for at least 15 minutes, whether or not the catalog says so.
    renew_ms =
        now_ms + std::max<int64_t>(expires_ms > 0 ? (expires_ms - now_ms) / 2 : 450'000, 1000);
  }

  // The SDK calls this, and takes no exception.
  TemporaryKeys Current(RestClient& client, const std::string& path) {
    std::unique_lock lock(mutex);
    if (SystemClock().NowMs() < renew_ms) return keys;
    renew_ms = SystemClock().NowMs() + 10'000;
    TemporaryKeys old = keys;
    lock.unlock();
    try {
      const Properties settings = StorageSettings(client, client.Send("GET", path).body);
      if (settings.contains("s3.access-key-id")) Take(settings);
    } catch (const std::exception&) {
      return old;
    }
    lock.lock();
    return keys;
  }

  std::mutex mutex;
  TemporaryKeys keys;
  int64_t renew_ms = 0;
};

std::shared_ptr<S3Service> LentKeys::For(const std::string& path, const Json& reply) {
  const Properties settings = StorageSettings(*client_, reply);
  if (!settings.contains("s3.access-key-id")) return nullptr;
  const std::string endpoint = GetText(settings, "s3.endpoint", own_endpoint_);
  const std::string region = GetText(settings, "client.region", GetText(settings, "s3.region", ""));
  const std::string key =
      fmt::format("{} {} {} {}", path, reply["metadata"]["location"].dump(), endpoint, region);
  if (const auto known = loans_.Find(key)) {
    known->first->Take(settings);
    return known->second;
  }
  const auto loan = std::make_shared<Loan>();
  loan->Take(settings);
  const auto s3 = std::make_shared<S3Service>(
      endpoint,
      LentAccess{region, [loan, client = client_, path] { return loan->Current(*client, path); }});
  loans_.Put(key, {loan, s3});
  return s3;
}

}  // namespace tarn::federation
