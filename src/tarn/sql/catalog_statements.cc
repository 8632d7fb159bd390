// The statements that change names in the catalog: namespaces, views, DROP and RENAME.
#include <ranges>

#include "tarn/base/text.h"
#include "tarn/sql/grammar.h"
#include "tarn/sql/statements.h"
#include "tarn/table/schema_evolution.h"

namespace tarn::sql {
namespace {

void Drop(Catalog& catalog, const Pointer& pointer, bool purge) {
  if (pointer.is_view) return catalog.names().Remove(pointer, Names::Removal::kDrop);
  catalog.DropTable(pointer.name, purge);
}

}  // namespace

Listing CreateNamespace(Context& context, Parser& in) {
  const bool if_missing = in.Accept("IF NOT EXISTS");
  const std::vector<std::string> path = in.Path();
  const std::string space = path.size() > 1 ? NamespaceOf(path) : path[0];
  Properties properties;
  while (!in.done()) {
    if (in.Sees("LOCATION")) throw NotYet(in, "LOCATION for a namespace");
    if (in.Accept("COMMENT")) {
      properties[std::string(property::kComment)] = in.Text();
    } else if (in.AcceptAny({"WITH DBPROPERTIES", "WITH PROPERTIES"})) {
      properties.merge(ParseProperties(in));
    } else {
      in.ExpectEnd();
    }
  }

  if (!context.catalog().names().CreateNamespace(space, properties) && !if_missing) {
    throw Error(ErrorKind::kAlreadyExists, "namespace {} already exists", space)
        .Hint("add IF NOT EXISTS");
  }
  return {};
}

Listing DropNamespace(Context& context, Parser& in) {
  const bool if_present = in.Accept("IF EXISTS");
  const std::string typed = NamespaceOf(in.Path());
  const bool cascade = !in.Accept("RESTRICT") && in.Accept("CASCADE");
  in.ExpectEnd();
  const Names names = context.catalog().names();
  context.caller().Require(Privilege::kManage, Securable::Namespace(typed));
  if (if_present && !names.FindNamespace(typed)) return {};
  const std::string space = names.RequireNamespace(typed);
  for (const auto all = names.Namespaces(); const std::string& inner : all | std::views::reverse) {
    if (!cascade || !(inner + ".").starts_with(space + ".")) continue;
    for (const Pointer& pointer : names.List(inner)) Drop(context.catalog(), pointer, false);
    if (inner != space) names.DropNamespace(inner);
  }
  names.DropNamespace(space);
  return {};
}

Listing CreateView(Context& context, Parser& in, bool replace) {
  const bool if_missing = in.Accept("IF NOT EXISTS");
  const TableName name = context.ParseName(in);
  std::vector<Field> declared;
  if (in.Sees("("))
    in.List([&] {
      declared.push_back({.name = in.Name(), .doc = in.Accept("COMMENT") ? in.Text() : ""});
    });
  View view{.default_namespace =
                context.default_space().empty() ? name.space : context.default_space()};
  if (in.Accept("COMMENT")) view.properties[std::string(property::kComment)] = in.Text();
  if (in.Accept("TBLPROPERTIES")) view.properties.merge(ParseProperties(in));
  in.Expect("AS");
  const Tokens query = in.Until();
  in.ExpectEnd();
  if (if_missing && context.catalog().names().Find(name)) return {};

  context.caller().Require(Privilege::kModify, name);
  view.sql = SourceOf(query);
  view.columns = context.Describe(
      Rewrite({context.transaction(), in.script(), view.default_namespace}, query));
  if (!declared.empty() && declared.size() != view.columns.size()) {
    throw Invalid("the view has {} columns, but the query {}", declared.size(),
                  view.columns.size());
  }
  for (const auto& [column, given] : std::views::zip(view.columns, declared)) {
    column.name = given.name;
    column.doc = given.doc;
  }
  Validate({.fields = view.columns});
  context.catalog().views().Save(name, view, replace);
  return {};
}

Listing DropRelation(Context& context, Parser& in, bool is_view) {
  const bool if_present = in.Accept("IF EXISTS");
  const TableName name = context.ParseName(in);
  const bool purge = !is_view && in.Accept("PURGE");
  in.ExpectEnd();
  context.caller().Require(Privilege::kManage, name);
  const auto pointer = context.catalog().names().Find(name);
  if (!pointer && if_present) return {};
  if (!pointer)
    throw NotFound("{} {} does not exist", is_view ? "view" : "table", name.ToString())
        .Hint("add IF EXISTS to ignore that");
  if (pointer->is_view != is_view) {
    const char* kind = is_view ? "table" : "view";
    throw Invalid("{} is a {}", name.ToString(), kind).Hint("use DROP {}", Upper(kind));
  }
  Drop(context.catalog(), *pointer, purge);
  return {};
}

Listing RenameRelation(Context& context, Parser& in) {
  const bool if_present = in.Accept("IF EXISTS");
  const TableName from = context.ParseName(in);
  in.Expect("RENAME TO");
  const TableName to =
      in.Peek(1).Is(".") ? context.ParseName(in) : TableName{from.space, in.Name()};
  in.ExpectEnd();
  context.caller().Require(Privilege::kManage, from);
  const auto pointer = context.catalog().names().Find(from);
  if (!pointer && !if_present) throw NotFound("table {} does not exist", from.ToString());
  if (pointer) context.catalog().names().Rename(*pointer, to);
  return {};
}

}  // namespace tarn::sql
