#include "tarn/service/catalog_specs.h"

#include "tarn/base/text.h"
#include "tarn/storage/location.h"

namespace tarn {
namespace {

using federation::CatalogSpec;

std::string ReadUrl(const Form& form, const std::string& key) {
  std::string url = form.Text(key);
  while (url.ends_with('/')) url.pop_back();
  const bool is_http = url.starts_with("http://") || url.starts_with("https://");
  if (!url.empty() && (!is_http || url.find_first_of("@?# ") != std::string::npos))
    form.Fail(key, "it must be an http:// or https:// address, without a user or a query");
  return url;
}

std::optional<Setting> ReadSecret(const Form& form, const std::string& key) {
  std::optional<Setting> secret;
  if (form.Has(key))
    form.Try(key, [&] { secret = SettingOf(form.Get(key), AsInYaml(key), /*is_secret=*/true); });
  return secret;
}

int64_t ReadDuration(const Form& form, const std::string& key, int64_t fallback_ms,
                     int64_t least_ms) {
  if (!form.Has(key)) return fallback_ms;
  const auto ms = ParseDuration(form.Text(key));
  if (ms < least_ms)
    form.Fail(key, fmt::format("it must be a duration such as 30s or 2d, of at least {}s",
                               least_ms / 1000));
  return ms.value_or(fallback_ms);
}

void RequireFitting(const Form& form, const CatalogSpec& spec) {
  const auto refuse = [&](const Form::Names& keys, const char* reason) {
    for (const std::string& key : keys) {
      if (form.Has(key)) form.Fail(key, reason);
    }
  };
  if (spec.kind == CatalogSpec::kGlue)
    return refuse({"Credential", "Token", "SigningName", "OauthUri", "Scope"},
                  "Glue takes only AWS credentials");
  form.Required("Uri");
  refuse({"CatalogId"}, "it is for Glue; a REST catalog takes a warehouse");
  if (!form.Has("Credential")) refuse({"OauthUri", "Scope"}, "it needs a credential");
  if (int{form.Has("Credential")} + int{form.Has("Token")} + int{form.Has("SigningName")} > 1)
    form.Fail("", "give only one of credential, token and signingName");
}

}  // namespace

const Form::Names& CatalogFields() {
  static const Form::Names fields = {
      "Type",      "Uri",      "Warehouse",     "Writable",        "Credential",
      "Token",     "OauthUri", "Scope",         "SigningName",     "Region",
      "CatalogId", "CaFile",   "DeletionDelay", "RefreshInterval", "Locations"};
  return fields;
}

CatalogSpec ReadCatalogSpec(const Form& form) {
  const std::string type = Lower(form.Required("Type"));
  if (!type.empty() && type != "rest" && type != "glue")
    form.Fail("Type", "it must be rest or glue");
  const AttachOptions defaults;
  CatalogSpec spec{
      .kind = type == "glue" ? CatalogSpec::kGlue : CatalogSpec::kRest,
      .uri = ReadUrl(form, "Uri"),
      .warehouse = form.Text("Warehouse"),
      .ca_file = form.Text("CaFile"),
      .region = form.Text("Region"),
      .catalog_id = form.Text("CatalogId"),
      .credential = ReadSecret(form, "Credential"),
      .token = ReadSecret(form, "Token"),
      .signing_name = form.Text("SigningName"),
      .oauth_uri = ReadUrl(form, "OauthUri"),
      .scope = form.Text("Scope"),
      .options = AttachOptions{form.Flag("Writable"),
                               ReadDuration(form, "DeletionDelay", defaults.deletion_delay_ms, 0),
                               ReadDuration(form, "RefreshInterval", defaults.refresh_ms, 1000)}};
  if (!std::ranges::all_of(spec.region,
                           [](char c) { return IsLetter(c) || IsDigit(c) || c == '-'; }))
    form.Fail("Region", "it must be a region such as eu-west-1");
  while (spec.kind == CatalogSpec::kGlue && spec.warehouse.ends_with('/'))
    spec.warehouse.pop_back();
  for (const std::string& folder : Split(form.Text("Locations"), ',')) {
    if (!form.Has("Locations")) break;
    spec.options.locations.push_back(Canonical(Trim(folder)));
    if (const std::string& last = spec.options.locations.back();
        !last.starts_with('/') && !IsRemote(last))
      form.Fail("Locations",
                "it must be absolute folders or s3:// prefixes, with commas between them");
  }
  RequireFitting(form, spec);
  return spec;
}

Connector ConnectorFor(std::shared_ptr<S3Service> s3) {
  return [s3 = std::move(s3)](const std::string& stored) {
    Problems problems;
    const CatalogSpec spec =
        ReadCatalogSpec({nlohmann::json::parse(stored), "", problems, CatalogFields()});
    problems.ThrowIfAny();
    return RemoteLink{
        spec.kind == CatalogSpec::kGlue ? ConnectGlue(spec, s3) : ConnectRest(spec, s3),
        spec.options};
  };
}

}  // namespace tarn
