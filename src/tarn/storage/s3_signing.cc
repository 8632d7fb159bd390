// Reads what a client's request to S3 would do, and signs it.
#include <algorithm>
#include <future>

#include <aws/core/utils/xml/XmlSerializer.h>
#include <aws/crt/auth/Credentials.h>
#include <aws/crt/auth/Sigv4Signing.h>
#include <aws/crt/http/HttpRequestResponse.h>

#include "tarn/base/crypto.h"
#include "tarn/base/text.h"
#include "tarn/storage/location.h"
#include "tarn/storage/s3_clients.h"
#include "tarn/storage/s3_delegation.h"

namespace tarn {
namespace {

Error Refused(std::string_view reason) {
  return {ErrorKind::kDenied, "cannot sign this request: {}", reason};
}

struct Target {
  std::string origin;  // Such as https://host:9000.
  std::string path;    // Decoded.
  std::map<std::string, std::string> query;

  explicit Target(const std::string& uri) {
    const size_t scheme = uri.find("://");
    if (scheme == std::string::npos) throw Refused("its URI is not absolute");
    const size_t mark = std::min(uri.find('?'), uri.size());
    const size_t slash = std::min(uri.find('/', scheme + 3), mark);
    origin = uri.substr(0, slash);
    path = PercentDecode(uri.substr(slash, mark - slash), /*plus_is_space=*/false);
    if (mark < uri.size()) query = ParseQuery(uri.substr(mark + 1));
  }

  std::string host() const { return origin.substr(origin.find("://") + 3); }

  // In one spelling, so that the store cannot read it otherwise than it was checked.
  std::string PathAndQuery() const {
    std::vector<std::string> segments = Split(path.empty() ? "/" : path, '/');
    for (std::string& segment : segments) segment = Encoded(segment);
    std::string text = Join(segments, "/");
    for (char separator = '?'; const auto& [name, value] : query)
      text += fmt::format("{}{}={}", std::exchange(separator, '&'), Encoded(name), Encoded(value));
    return text;
  }

  static std::string Encoded(const std::string& text) {
    return Aws::Utils::StringUtils::URLEncode(text.c_str());
  }
};

S3Path ObjectOf(const S3Service& s3, const Target& target) {
  std::string path = target.path;
  if (s3.endpoint().empty()) {
    // BUCKET.s3.amazonaws.com or BUCKET.s3.REGION.amazonaws.com; in path style, without BUCKET.
    std::vector<std::string> labels = Split(target.host(), '.');
    if (!target.origin.starts_with("https://") || !target.host().ends_with(".amazonaws.com"))
      throw Refused("it does not go to S3");
    labels.resize(labels.size() - 2);
    if (labels.size() > 1 && labels.back() != "s3") labels.pop_back();
    if (labels.back() != "s3") throw Refused("it does not go to S3");
    labels.pop_back();
    if (!labels.empty()) path.insert(0, "/" + Join(labels, "."));
  } else if (target.origin != s3.endpoint()) {
    throw Refused(fmt::format("it does not go to {}", s3.endpoint()));
  }
  if (path.size() < 2 || path.contains('\0')) throw Refused("it names no bucket");
  const size_t slash = std::min(path.find('/', 1), path.size());
  return {path.substr(1, slash - 1), path.substr(std::min(slash + 1, path.size()))};
}

std::vector<std::string> KeysToDelete(const std::string& bucket, const std::string& body) {
  const auto document = Aws::Utils::Xml::XmlDocument::CreateFromXmlString(body);
  // Comments, entities and namespace prefixes could make the store see keys that this does not.
  if (!document.WasParseSuccessful() || body.contains("<!"))
    throw Refused("its body is not plain XML");
  std::vector<std::string> locations;
  for (auto node = document.GetRootElement().FirstChild(); !node.IsNull(); node = node.NextNode()) {
    if (node.GetName() == "Quiet") continue;
    auto key = node.FirstChild();
    if (node.GetName() != "Object" || key.IsNull() || key.GetName() != "Key" || key.HasNextNode() ||
        key.GetText().find_first_of("&<") != std::string::npos)
      throw Refused("its body is not a plain list of keys");
    locations.push_back(S3Path{bucket, key.GetText()}.ToString());
  }
  if (locations.empty()) throw Refused("its body names no key");
  return locations;
}

void RequireOnly(const Target& target, std::initializer_list<std::string_view> parameters) {
  for (const auto& [name, value] : target.query) {
    if (name != "x-id" && !std::ranges::contains(parameters, name))
      throw Refused(fmt::format("it has the parameter {}", name));
  }
}

// Those that copy, share, lock or unpack objects are not among them.
bool IsHarmless(const std::string& header) {
  return !header.starts_with("x-amz-") ||
         std::ranges::any_of(
             std::array{"content-sha256", "date", "security-token", "user-agent", "api-version",
                        "checksum-", "sdk-checksum-", "trailer", "te", "decoded-content-length",
                        "mp-object-size", "server-side-encryption", "storage-class",
                        "request-payer"},
             [&](const char* start) { return header.substr(6).starts_with(start); });
}

struct Signable {
  std::string service;
  std::string region;
  std::string method;
  std::string path_and_query;
  std::map<std::string, std::string> headers;
  std::string payload_hash;
};

// The headers that Signature Version 4 adds.
std::map<std::string, std::string> Signature(const Signable& request,
                                             const Aws::Auth::AWSCredentials& keys) {
  namespace crt = Aws::Crt;
  const auto cursor = [](const std::string& text) {
    return crt::ByteCursorFromCString(text.c_str());
  };
  const auto text = [](crt::ByteCursor bytes) {
    return std::string(reinterpret_cast<char*>(bytes.ptr), bytes.len);
  };
  if (keys.IsEmpty())
    throw Error(ErrorKind::kUnavailable, "Tarn has no AWS credentials to sign with")
        .Hint("set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
  const auto message = std::make_shared<crt::Http::HttpRequest>();
  message->SetMethod(cursor(request.method));
  message->SetPath(cursor(request.path_and_query));
  for (const auto& [name, value] : request.headers)
    message->AddHeader({cursor(name), cursor(value)});

  crt::Auth::AwsSigningConfig config;
  config.SetService(request.service.c_str());
  config.SetRegion(request.region.c_str());
  config.SetUseDoubleUriEncode(request.service != "s3");
  config.SetShouldNormalizeUriPath(request.service != "s3");
  config.SetSignedBodyValue(request.payload_hash.c_str());
  config.SetSignedBodyHeader(crt::Auth::SignedBodyHeaderType::XAmzContentSha256);
  config.SetCredentials(std::make_shared<crt::Auth::Credentials>(
      cursor(keys.GetAWSAccessKeyId()), cursor(keys.GetAWSSecretKey()),
      cursor(keys.GetSessionToken()), UINT64_MAX));
  std::promise<int> failure;
  crt::Auth::Sigv4HttpRequestSigner signer;
  if (!signer.SignRequest(message, config,
                          [&](const auto&, int code) { failure.set_value(code); }) ||
      failure.get_future().get() != 0)
    throw Invalid("the request cannot be signed");
  std::map<std::string, std::string> added;
  for (size_t i = 0; i < message->GetHeaderCount(); ++i) {
    const auto header = *message->GetHeader(i);
    if (!request.headers.contains(text(header.name))) added[text(header.name)] = text(header.value);
  }
  return added;
}

}  // namespace

S3Effect EffectOf(const S3Service& s3, const S3Request& request) {
  const Target target(request.uri);
  const S3Path object = ObjectOf(s3, target);
  for (const auto& [name, values] : request.headers) {
    if (!IsHarmless(Lower(name))) throw Refused(fmt::format("it has the header {}", name));
  }
  const std::string& method = request.method;
  const bool reads = method == "GET" || method == "HEAD";
  if (!object.key.empty()) {
    RequireOnly(target, {"uploads", "uploadId", "partNumber"});
    if (!reads && method != "PUT" && method != "DELETE" && method != "POST")
      throw Refused(fmt::format("it has the method {}", method));
    return {!reads, method == "DELETE" && !target.query.contains("uploadId"), {object.ToString()}};
  }
  if (method == "POST" && target.query.contains("delete")) {
    RequireOnly(target, {"delete"});
    return {true, true, KeysToDelete(object.bucket, request.body)};
  }
  if (method != "GET" || !target.query.contains("prefix"))
    throw Refused("it acts on a whole bucket");
  RequireOnly(target, {"list-type", "prefix", "delimiter", "max-keys", "continuation-token",
                       "start-after", "marker", "encoding-type"});
  // The prefix `a/b` also shows `a/bc`.
  return {false, false, {ParentOf(S3Path{object.bucket, target.query.at("prefix")}.ToString())}};
}

S3Request Sign(S3Service& s3, S3Request request, const std::optional<TemporaryKeys>& keys) {
  const auto own =
      keys ? Aws::Auth::AWSCredentials(keys->access_key, keys->secret_key, keys->session_token)
           : s3.clients().credentials->GetAWSCredentials();
  const Target target(request.uri);
  std::map<std::string, std::string> covered = {{"host", target.host()}};
  std::string payload = "UNSIGNED-PAYLOAD";
  for (const auto& [spelled, values] : std::exchange(request.headers, {})) {
    const std::string name = Lower(spelled);
    if (name == "x-amz-content-sha256") {
      payload = Join(values, ",");
    } else if (name.starts_with("x-amz-") && name != "x-amz-date" &&
               name != "x-amz-security-token") {
      std::string& value = covered[name];
      value += (value.empty() ? "" : ",") + Join(values, ",");
    }
  }
  // Binds the signature to the keys that were checked.
  if (target.query.contains("delete")) payload = Sha256(request.body);
  // The client sends its other headers as they are, so only those that signing adds go back.
  for (const auto& [name, value] : Signature(
           {"s3", request.region, request.method, target.PathAndQuery(), covered, payload}, own))
    request.headers[name] = {value};
  request.uri = target.origin + target.PathAndQuery();
  return request;
}

std::vector<std::string> SignForAws(S3Service& s3, const std::string& service,
                                    const std::string& region, const S3Request& request) {
  const size_t host = request.uri.find("://") + 3;
  const size_t path = request.uri.find('/', host);
  std::map<std::string, std::string> covered = {{"host", request.uri.substr(host, path - host)}};
  for (const auto& [name, values] : request.headers) covered[name] = Join(values, ",");
  auto all = Signature(
      {service, region, request.method, request.uri.substr(path), covered, Sha256(request.body)},
      s3.clients().credentials->GetAWSCredentials());
  all.merge(covered);
  std::vector<std::string> headers;
  headers.reserve(all.size());
  for (const auto& [name, value] : all) headers.push_back(fmt::format("{}: {}", name, value));
  return headers;
}

}  // namespace tarn
