// One request, as a route's handler sees it.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "tarn/base/text.h"
#include "tarn/server/http.h"
#include "tarn/server/json.h"
#include "tarn/server/services.h"

namespace tarn::server {

class Call {
 public:
  Call(Services& services, const HttpRequest& http, Caller caller,
       std::map<std::string, std::string> parameters)
      : services(services),
        http(http),
        catalog(services.catalog.As(std::move(caller))),
        parameters_(std::move(parameters)),
        query_(ParseQuery(http.query)) {}

  const Caller& caller() const { return catalog.caller(); }

  // Of the path, unescaped.
  const std::string& Parameter(const std::string& name) const { return parameters_.at(name); }
  bool HasParameter(const std::string& name) const { return parameters_.contains(name); }
  std::optional<std::string> Query(const std::string& name) const;
  int64_t CountQuery(const std::string& name) const;
  // Throws unless it is a positive number.
  int64_t Count(const std::string& name, int64_t fallback) const;
  // One of `choices`, of which the first is the default.
  std::string Choice(const std::string& name, const std::vector<std::string>& choices) const;
  // The places of the items that `offset` and `limit` ask for.
  std::pair<size_t, size_t> Window(size_t total) const;
  // From `before` and `limit`.
  RecordPage Page() const {
    return {Count("before", INT64_MAX), std::min<int64_t>(Count("limit", 100), 10'000)};
  }

  // What the path names: `{namespace}`; `{table}` or `{view}` in it, or the dataset `{id}`.
  std::string space() const;
  TableName table() const;

  const std::string& Text(int64_t limit = kLargestBody);
  // An object, which is empty if there is no body.
  const Json& Body();
  // Members of the body that may be null or left out.
  bool Flag(const char* name);
  std::string Member(const char* name, const char* fallback = "");
  std::optional<int64_t> Number(const char* name, int64_t least, int64_t most = INT64_MAX - 1);

  Services& services;
  const HttpRequest& http;
  Catalog catalog;  // As the caller.
  // Set if an earlier request with the same idempotency key has made the change.
  std::optional<AuditEntry> done;

 private:
  std::map<std::string, std::string> parameters_;
  std::map<std::string, std::string> query_;
  std::optional<std::string> text_;
  Json body_;
};

template <typename Items, typename ToJson>
Json PageOf(const Call& call, const Items& items, const ToJson& to_json) {
  Json page = Json::array();
  for (auto [i, end] = call.Window(items.size()); i < end; ++i) page.push_back(to_json(items[i]));
  return page;
}

// From the form that it has in a URL, where the unit separator divides its levels.
std::string NamespaceFromUrl(std::string text);

}  // namespace tarn::server
