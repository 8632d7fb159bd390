#include "tarn/cli/replies.h"

#include "tarn/base/text.h"

namespace tarn::cli {
namespace {

Json WithSnakeKeys(const Json& json) {
  if (!json.is_structured()) return json;
  Json result = json.is_array() ? Json::array() : Json::object();
  for (const auto& [key, value] : json.items()) {
    if (json.is_array()) result.push_back(WithSnakeKeys(value));
    if (json.is_object()) result[SnakeCase(key)] = WithSnakeKeys(value);
  }
  return result;
}

}  // namespace

Json CallApi(const Environment& env, const std::string& method, const std::string& path,
             const Json& body, IfMissing if_missing) {
  const std::stop_token stop = env.interrupts.Renew();
  if (env.server != nullptr) return env.server->Send(method, path, body, stop);
  return CallLocally(env.warehouse, if_missing, method, path, body, stop);
}

Json CreateByApi(const Environment& env, const std::string& path, const Json& body,
                 const std::string& trial_path, const Json& trial) {
  if (env.server == nullptr && !env.warehouse.exists())
    CallApi(env, "POST", trial_path, trial, IfMissing::kTakeAsEmpty);
  return CallApi(env, "POST", path, body, IfMissing::kCreate);
}

std::string DatasetPath(const TableName& table) {
  return "/datasets/" + PercentEncode(table.ToQuoted());
}

bool PrintedAsJson(const Environment& env, const Json& reply) {
  if (env.json) fmt::println("{}", server::Dump(WithSnakeKeys(reply)));
  return env.json;
}

std::string FormatDollars(double dollars) {
  const double size = std::abs(dollars);
  return fmt::format("{}${:.{}f}", dollars < 0 ? "-" : "", size,
                     size == 0 || size >= 0.1 ? 2
                     : size >= 0.001          ? 4
                                              : 6);
}

}  // namespace tarn::cli
