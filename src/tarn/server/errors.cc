#include "tarn/server/errors.h"

#include <algorithm>

#include "tarn/base/problems.h"

namespace tarn::server {
namespace {

struct Mapping {
  ErrorKind kind;
  int status;
  std::string_view name;
  const char* iceberg_type;
};

constexpr Mapping kMappings[] = {
    {ErrorKind::kInvalidInput, 400, "InvalidInput", "BadRequestException"},
    {ErrorKind::kUnauthenticated, 401, "Unauthenticated", "NotAuthorizedException"},
    {ErrorKind::kDenied, 403, "Denied", "ForbiddenException"},
    {ErrorKind::kNotFound, 404, "NotFound", "NotFoundException"},
    {ErrorKind::kUnsupported, 406, "Unsupported", "UnsupportedOperationException"},
    {ErrorKind::kAlreadyExists, 409, "AlreadyExists", "AlreadyExistsException"},
    {ErrorKind::kConflict, 409, "Conflict", "CommitFailedException"},
    {ErrorKind::kCancelled, 499, "Cancelled", "CancelledException"},
    {ErrorKind::kCorrupt, 500, "Corrupt", "ServiceFailureException"},
    {ErrorKind::kCommitUnknown, 500, "CommitUnknown", "CommitStateUnknownException"},
    {ErrorKind::kUnavailable, 503, "Unavailable", "ServiceUnavailableException"},
    {ErrorKind::kTimeout, 504, "Timeout", "TimeoutException"},
};

}  // namespace

HttpResponse ErrorResponse(const std::exception& failure, bool is_iceberg) {
  Mapping mapping{ErrorKind::kUnavailable, 500, "Internal", "ServiceFailureException"};
  std::string message = failure.what();
  std::string hint;
  if (const auto* error = dynamic_cast<const Error*>(&failure)) {
    mapping = *std::ranges::find(kMappings, error->kind(), &Mapping::kind);
    hint = error->hint();
  } else if (const auto* http = dynamic_cast<const HttpError*>(&failure)) {
    const auto* same = std::ranges::find(kMappings, http->status, &Mapping::status);
    mapping = {ErrorKind::kInvalidInput, http->status,
               (same != std::end(kMappings) ? same : kMappings)->name, http->type.c_str()};
  } else if (dynamic_cast<const Json::exception*>(&failure) != nullptr) {
    mapping = kMappings[0];
    message = "the request is malformed: " + message.substr(message.find("] ") + 2);
  }
  Json problems = Json::array();
  if (const auto* fields = dynamic_cast<const InvalidFields*>(&failure)) {
    for (const Problem& problem : fields->problems())
      problems.push_back({{"Field", problem.field}, {"Message", problem.message}});
  }
  HttpResponse response{mapping.status};
  if (mapping.status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  response.body = is_iceberg ? Dump({{"error",
                                      {{"message", hint.empty() ? message : message + "; " + hint},
                                       {"type", mapping.iceberg_type},
                                       {"code", mapping.status}}}})
                             : Dump({{"Error",
                                      {{"Kind", mapping.name},
                                       {"Message", message},
                                       {"Hint", OrNull(hint)},
                                       {"Problems", problems}}}});
  return response;
}

Error ParseError(const Json& error) {
  const auto* mapping = std::ranges::find(kMappings, error.value("Kind", ""), &Mapping::name);
  const Json hint = error.value("Hint", Json());
  return Error(mapping != std::end(kMappings) ? mapping->kind : ErrorKind::kUnavailable, "{}",
               error.value("Message", ""))
      .Hint("{}", hint.is_string() ? hint.get<std::string>() : "");
}

}  // namespace tarn::server
