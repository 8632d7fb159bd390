// Temporary keys from STS, narrowed by a session policy.
#include <aws/core/utils/json/JsonSerializer.h>
#include <aws/sts/STSClient.h>
#include <aws/sts/model/AssumeRoleRequest.h>

#include "tarn/base/text.h"
#include "tarn/storage/s3_clients.h"
#include "tarn/storage/s3_delegation.h"

namespace tarn {
namespace {

std::string JsonText(const std::string& text) {
  return Aws::Utils::Json::JsonValue().AsString(text).View().WriteCompact();
}

std::string PolicyFor(const S3Scope& scope, const std::string& role) {
  // Such as aws-cn.
  const std::string partition = role.starts_with("arn:aws") ? Split(role, ':')[1] : "aws";
  std::vector<std::string> statements;
  const auto allow = [&](std::string_view actions, const std::string& resource,
                         const std::string& more = "") {
    statements.push_back(fmt::format(R"({{"Effect":"Allow","Action":[{}],"Resource":[{}]{}}})",
                                     actions, JsonText("arn:" + partition + ":s3:::" + resource),
                                     more));
  };
  const auto pattern_of = [](const std::string& folder) {
    if (folder.find_first_of("*?$") != std::string::npos) {
      throw Unsupported("cannot limit keys to {}: a policy would read it as a pattern", folder)
          .Hint("use remote signing, or a location without *, ? and $");
    }
    S3Path path = S3Path::Parse(folder);
    path.key += path.key.empty() ? "*" : "/*";
    return path;
  };
  for (const std::string& folder : scope.readable) {
    const auto [bucket, keys] = pattern_of(folder);
    allow(R"("s3:GetObject")", fmt::format("{}/{}", bucket, keys));
    allow(R"("s3:ListBucket")", bucket,
          fmt::format(R"(,"Condition":{{"StringLike":{{"s3:prefix":[{}]}}}})", JsonText(keys)));
  }
  for (const std::string& folder : scope.writable) {
    const auto [bucket, keys] = pattern_of(folder);
    const std::string objects = fmt::format("{}/{}", bucket, keys);
    allow(R"("s3:PutObject","s3:AbortMultipartUpload")", objects);
    if (scope.may_delete) allow(R"("s3:DeleteObject")", objects);
  }
  return fmt::format(R"({{"Version":"2012-10-17","Statement":[{}]}})", Join(statements, ","));
}

}  // namespace

TemporaryKeys AssumeRole(S3Service& s3, const StsSettings& settings, const S3Scope& scope,
                         const std::string& holder) {
  Aws::STS::STSClientConfiguration configuration(
      static_cast<const Aws::Client::ClientConfiguration&>(s3.clients().configuration));
  configuration.endpointOverride = settings.endpoint.empty() ? s3.endpoint() : settings.endpoint;
  std::string session = "tarn-" + holder.substr(0, 59);
  std::ranges::replace_if(session, [](char c) { return !IsLetter(c) && !IsDigit(c); }, '-');
  auto request = Aws::STS::Model::AssumeRoleRequest()
                     .WithRoleSessionName(session)
                     .WithDurationSeconds(settings.seconds)
                     .WithPolicy(PolicyFor(scope, settings.role));
  if (!settings.role.empty()) request.SetRoleArn(settings.role);
  const auto outcome =
      Aws::STS::STSClient(s3.clients().credentials, nullptr, configuration).AssumeRole(request);
  if (!outcome.IsSuccess()) {
    throw Error(ErrorKind::kUnavailable, "STS gave no credentials: {} {}",
                outcome.GetError().GetExceptionName(), outcome.GetError().GetMessage())
        .Hint("check the server's --sts-role; for a store without STS, start it with --no-sts");
  }
  const auto& keys = outcome.GetResult().GetCredentials();
  return {keys.GetAccessKeyId(), keys.GetSecretAccessKey(), keys.GetSessionToken(),
          keys.GetExpiration().Millis()};
}

}  // namespace tarn
