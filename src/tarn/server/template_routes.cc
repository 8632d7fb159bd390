// The templates of datasets.
#include "tarn/server/dataset_shapes.h"
#include "tarn/server/route.h"
#include "tarn/service/dataset_json.h"
#include "tarn/service/templates.h"

namespace tarn::server {
namespace {

// It is stored as it was given, perhaps with the scalars of YAML.
Json TemplateReply(const std::string& name, const Json& stored) {
  Problems unused;
  const Form form(stored, "", unused, {});
  Json reply = SpecJson(ReadDataset(form, {}));
  reply.update({{"Name", name},
                {"BuiltIn", IsBuiltInTemplate(name)},
                {"Description", OrNull(form.Text("Description"))}});
  return reply;
}

Reply ListTemplates(Call& call) {
  Json list = Json::array();
  for (const auto& [name, spec] : AllTemplates(call.catalog))
    list.push_back(TemplateReply(name, spec));
  return Json{{"Templates", list}};
}

Reply GetTemplate(Call& call) {
  const std::string& name = call.Parameter("name");
  return TemplateReply(name, SourceOf(AllTemplates(call.catalog))(name));
}

Reply SetTemplate(Call& call) {
  Problems problems;
  const Form body(call.Body(), "", problems, {});
  const bool replaces = call.HasParameter("name");
  const std::string name = replaces ? call.Parameter("name") : body.Text("Name");
  if (body.Has("Name") && body.Text("Name") != name)
    body.Fail("Name", "it differs from that in the path");
  Json spec = call.Body();
  for (const char* field : {"Name", "BuiltIn"}) spec.erase(field);
  CheckTemplate(call.catalog, name, {spec, "", problems, TemplateFields()});
  problems.ThrowIfAny();
  call.catalog.Atomically([&] {
    if (!replaces && call.catalog.declarations().Templates().contains(name))
      throw Error(ErrorKind::kAlreadyExists, "the template {} already exists", name)
          .Hint("replace it with PUT");
    call.catalog.declarations().SetTemplate(name, Dump(spec));
  });
  return TemplateReply(name, spec);
}

Reply DeleteTemplate(Call& call) {
  const std::string& name = call.Parameter("name");
  SourceOf(AllTemplates(call.catalog))(name);
  if (IsBuiltInTemplate(name)) throw Invalid("{} is a built-in template, and stays", name);
  call.catalog.declarations().SetTemplate(name, "");
  return {};
}

}  // namespace

Routes TemplateRoutes() {
  const std::string all = "/api/v1/templates";
  static const std::string request = DatasetShape(R"("Name": "string?", "Description": "string?")");
  static const std::string one =
      DatasetShape(R"("Name": "string", "Description": "string?", "BuiltIn": "boolean")");
  static const std::string list = R"({"Templates": [)" + one + "]}";
  const Shapes sets{request.c_str(), one.c_str(), nullptr, Shapes::kUnchecked};
  return {
      {"GET",
       all,
       "List the templates",
       Rule::SignedIn(),
       200,
       ListTemplates,
       {.reply = list.c_str()}},
      {"POST", all, "Store a template", Rule::Administrator(), 201, SetTemplate, sets},
      {"GET",
       all + "/{name}",
       "Get a template",
       Rule::SignedIn(),
       200,
       GetTemplate,
       {.reply = one.c_str()}},
      {"PUT", all + "/{name}", "Store or replace a template", Rule::Administrator(), 200,
       SetTemplate, sets},
      {"DELETE", all + "/{name}", "Delete a template; its datasets stay", Rule::Administrator(),
       204, DeleteTemplate},
  };
}

}  // namespace tarn::server
