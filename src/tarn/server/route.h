// The table of routes. A route cannot be made without a rule for who may call it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tarn/server/call.h"

namespace tarn::server {

inline constexpr std::string_view kIcebergRoot = "/iceberg/v1";

// It runs before the handler, and before the body is read. The catalog checks again.
struct Rule {
  static Rule Public();
  static Rule SignedIn();
  static Rule Administrator();
  static Rule SeesNamespace();
  static Rule OnNamespace(Privilege privilege);
  static Rule AnyOnTable();
  static Rule OnTable(Privilege privilege);
  // The same check, with `text` saying what else the request's content calls for.
  Rule And(std::string_view text) const;

  std::string text;
  std::function<void(const Call&)> check;  // Empty if the caller need not sign in.
};

// A body, or a whole response.
struct Reply {
  Reply() = default;
  Reply(const Json& body) : response{0, Dump(body)} {}
  Reply(HttpResponse response) : response(std::move(response)) {}

  HttpResponse response{0};  // The status 0 stands for the route's own.
};

// JSON in the form of a body, with a type in place of each value: "string", "integer", "number",
// "boolean", "object" or "any", with `?` after it if it may be null or left out. An object of a
// reply says so with a member named `?`. An array has one element, and may be left out of a
// request. Requests are checked against theirs.
struct Shapes {
  const char* request = nullptr;
  const char* reply = nullptr;
  const char* query = nullptr;
  enum Body {
    kChecked,
    kUnchecked,  // The handler checks it, so as to name every problem at once.
    kBytes,
  } body = kChecked;
};

struct Route {
  Route(const char* method, std::string path, const char* summary, Rule rule, int status,
        Reply (*handler)(Call&), Shapes shapes = {})
      : method(method),
        path(std::move(path)),
        summary(summary),
        rule(std::move(rule)),
        status(status),
        handler(handler),
        shapes(shapes) {}

  bool is_iceberg() const { return path.starts_with(kIcebergRoot); }

  std::string method;
  std::string path;  // With `{name}` for a segment that is a parameter.
  std::string summary;
  Rule rule;
  int status;
  Reply (*handler)(Call&);
  Shapes shapes;
};

using Routes = std::vector<Route>;

const Routes& AllRoutes();

Routes SignInRoutes();
Routes NamespaceRoutes();
Routes TableRoutes();
Routes StorageRoutes();
Routes PlanRoutes();
Routes ViewRoutes();
Routes AccessRoutes();
Routes CatalogRoutes();
Routes DatasetRoutes();
Routes UpkeepRoutes();
Routes TemplateRoutes();
Routes UploadRoutes();
Routes DeclarationRoutes();
Routes MigrationRoutes();
Routes MaintenanceRoutes();
Routes OptimizerRoutes();
Routes HealthRoutes();
Routes OverviewRoutes();
Routes LayoutRoutes();
Routes HistoryRoutes();
Routes MonitoringRoutes();
Routes PipelineRoutes();
Routes SqlRoutes();

}  // namespace tarn::server
