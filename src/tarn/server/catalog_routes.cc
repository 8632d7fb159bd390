// Attaching other catalogs.
#include "tarn/server/route.h"
#include "tarn/service/catalog_specs.h"

namespace tarn::server {
namespace {

// Only an administrator learns where a catalog is, or why it fails.
Json CatalogJson(const Call& call, const std::string& name, const std::string& stored) {
  Problems unused;
  const auto spec = ReadCatalogSpec({Json::parse(stored), "", unused, {}});
  const AttachedPtr attached = call.catalog.attachments().Of(name);
  const Directory directory = attached ? attached->AllTables(/*waits=*/true) : Directory();
  const bool tells_all = call.caller().is_administrator();
  return {{"Name", name},
          {"Type", spec.kind == federation::CatalogSpec::kGlue ? "glue" : "rest"},
          {"Uri", OrNull(tells_all ? spec.uri : "")},
          {"Writable", spec.options.is_writable},
          {"Reachable", directory.error.empty()},
          {"Tables", std::ranges::count_if(
                         directory.tables,
                         [&](const Pointer& table) { return call.caller().HasAny(table.name); })},
          {"Error", OrNull(tells_all ? directory.error : "")}};
}

Reply ListCatalogs(Call& call) {
  for (const AttachedPtr& attached : call.catalog.attachments().All()) attached->KeepFresh();
  Json list = Json::array();
  for (const auto& [name, spec] : call.catalog.attachments().Specs()) {
    if (call.caller().Sees(Securable::Namespace(name)))
      list.push_back(CatalogJson(call, name, spec));
  }
  return Json{{"Catalogs", list}};
}

Reply AttachCatalog(Call& call) {
  const bool replaces = call.HasParameter("name");
  Problems problems;
  const Form body(call.Body(), "", problems, {});
  const std::string name = replaces ? call.Parameter("name") : body.Required("Name");
  if (body.Has("Name") && body.Text("Name") != name)
    body.Fail("Name", "it differs from that in the path");
  Json spec = call.Body();
  spec.erase("Name");
  ReadCatalogSpec({spec, "", problems, CatalogFields()});
  problems.ThrowIfAny();
  call.catalog.attachments().Attach(name, Dump(spec), replaces);
  return CatalogJson(call, name, Dump(spec));
}

Reply DetachCatalog(Call& call) {
  call.catalog.attachments().Detach(call.Parameter("name"));
  return {};
}

}  // namespace

Routes CatalogRoutes() {
  const std::string all = "/api/v1/catalogs";
  static const std::string one =
      R"({"Name": "string", "Type": "string", "Uri": "string?", "Writable": "boolean",
          "Reachable": "boolean", "Tables": "integer", "Error": "string?"})";
  static const std::string list = R"({"Catalogs": [)" + one + "]}";
  const Shapes attaches{
      R"({"Name": "string?", "Type": "string", "Uri": "string?", "Warehouse": "string?",
          "Writable": "boolean?", "Credential": "object?", "Token": "object?", "OauthUri": "string?",
          "Scope": "string?", "SigningName": "string?", "Region": "string?", "CatalogId": "string?",
          "CaFile": "string?", "DeletionDelay": "string?", "RefreshInterval": "string?",
          "Locations": "string?"})",
      one.c_str(), nullptr, Shapes::kUnchecked};
  return {
      {"GET",
       all,
       "List the attached catalogs",
       Rule::SignedIn().And("it shows what the caller has privileges on"),
       200,
       ListCatalogs,
       {.reply = list.c_str()}},
      {"POST", all, "Attach a catalog", Rule::Administrator(), 201, AttachCatalog, attaches},
      {"PUT", all + "/{name}", "Attach a catalog, or replace its settings", Rule::Administrator(),
       200, AttachCatalog, attaches},
      {"DELETE", all + "/{name}", "Detach a catalog; its tables stay", Rule::Administrator(), 204,
       DetachCatalog},
  };
}

}  // namespace tarn::server
