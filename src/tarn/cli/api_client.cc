#include "tarn/cli/api_client.h"

#include <cstdlib>
#include <fstream>

#include "tarn/base/http_client.h"
#include "tarn/base/text.h"
#include "tarn/server/api.h"
#include "tarn/server/errors.h"

namespace tarn::cli {
namespace {

Json Answer(int status, const std::string& body, const std::string& from) {
  Json json = body.empty() ? Json() : Json::parse(body, nullptr, /*allow_exceptions=*/false);
  if (status / 100 == 2 && !json.is_discarded()) return json;
  if (json.is_object() && json.contains("Error")) throw server::ParseError(json["Error"]);
  throw Error(ErrorKind::kUnavailable, "{} gives an answer that is not Tarn's, with the status {}",
              from, status)
      .Hint("give --server the address that `tarn serve` prints");
}

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

Json CallLocally(Warehouse& warehouse, IfMissing if_missing, const std::string& method,
                 const std::string& path, const Json& body, const std::stop_token& stop) {
  if (if_missing != IfMissing::kTakeAsEmpty) warehouse.catalog(if_missing == IfMissing::kCreate);
  server::Services services(warehouse, {.sql = {.running = 1}});
  const size_t mark = path.find('?');
  const server::HttpResponse response =
      server::Api(services, {})
          .HandleLocal({.method = method,
                        .path = "/api/v1" + path.substr(0, mark),
                        .query = mark == std::string::npos ? "" : path.substr(mark + 1),
                        .read_body = [&](int64_t) { return server::Dump(body); },
                        .is_abandoned = [&] { return stop.stop_requested(); }});
  return Answer(response.status, response.body, path);
}

RemoteApi::RemoteApi(ServerSettings settings)
    : settings_(std::move(settings)),
      credential_(Variable("TARN_CREDENTIAL")),
      token_(Variable("TARN_TOKEN")) {
  std::string& url = settings_.url;
  if (!url.starts_with("http://") && !url.starts_with("https://"))
    throw Invalid("\"{}\" is not a server's address", url)
        .Hint("write it like http://127.0.0.1:8181");
  while (url.ends_with('/')) url.pop_back();
  if (!settings_.credential_file.empty() &&
      !std::getline(std::ifstream(settings_.credential_file), credential_))
    throw NotFound("cannot read the credential file {}", settings_.credential_file);
  if (credential_.starts_with("\xef\xbb\xbf")) credential_.erase(0, 3);
  credential_ = Trim(credential_);
  if (!credential_.empty() && !credential_.contains(':'))
    throw Invalid("the credential is not of the form NAME:SECRET");
  if (!credential_.empty()) token_.clear();
}

void RemoteApi::SignIn() {
  const std::string name = credential_.substr(0, credential_.find(':'));
  const HttpReply reply = Fetch(
      {.method = "POST",
       .url = settings_.url + "/iceberg/v1/oauth/tokens",
       .body = fmt::format("grant_type=client_credentials&client_id={}&client_secret={}",
                           PercentEncode(name), PercentEncode(credential_.substr(name.size() + 1))),
       .ca_file = settings_.ca_file,
       .timeout_seconds = 120});
  if (reply.status == 401) {
    throw Error(ErrorKind::kUnauthenticated,
                "cannot sign in as {}: the name or the secret is wrong", name)
        .Hint("an administrator can give you a new secret with `tarn principal rotate`");
  }
  token_ = Answer(reply.status, reply.body, settings_.url).at("access_token");
}

Json RemoteApi::Send(const std::string& method, const std::string& path, const Json& body,
                     const std::stop_token& stop,
                     const std::function<void(const Json&)>& take_line) {
  const bool signs_in = token_.empty() && !credential_.empty();
  if (signs_in) SignIn();
  HttpCall call{.method = method,
                .url = settings_.url + "/api/v1" + path,
                .headers = {"Content-Type: application/json"},
                .ca_file = settings_.ca_file,
                .stop = stop};
  try {
    if (!body.is_null()) call.body = body.dump();
  } catch (const Json::exception&) {
    throw Invalid("the text is not valid UTF-8");
  }
  if (!token_.empty()) call.headers.push_back("Authorization: Bearer " + token_);
  std::string partial;
  if (take_line) {
    call.headers.emplace_back("Accept: application/x-ndjson");
    call.stream = [&](std::string_view bytes) {
      for (size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos;
           bytes.remove_prefix(end + 1))
        take_line(
            Answer(200, std::exchange(partial, {}).append(bytes.substr(0, end)), settings_.url));
      partial += bytes;
    };
  }
  const HttpReply reply = Fetch(call);
  if (reply.status != 401) return Answer(reply.status, reply.body, settings_.url);
  if (token_.empty()) {
    throw Error(ErrorKind::kUnauthenticated, "{} needs a credential", settings_.url)
        .Hint("set TARN_CREDENTIAL to NAME:SECRET, or give --credential-file");
  }
  if (signs_in || credential_.empty()) return Answer(reply.status, reply.body, settings_.url);
  token_.clear();
  return Send(method, path, body, stop, take_line);
}

}  // namespace tarn::cli
