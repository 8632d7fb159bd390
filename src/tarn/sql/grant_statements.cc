// GRANT, REVOKE and SHOW GRANTS.
#include "tarn/sql/results.h"
#include "tarn/sql/statements.h"

namespace tarn::sql {
namespace {

Securable ParseSecurable(const Context& context, Parser& in) {
  if (in.AcceptAny({"TABLE", "VIEW"})) return context.ParseName(in);
  if (in.Accept("WAREHOUSE")) return {};
  if (!in.AcceptAny({"NAMESPACE", "DATABASE", "SCHEMA"}))
    throw in.Expected("TABLE, VIEW, NAMESPACE or WAREHOUSE");
  const std::string space = NamespaceOf(in.Path());
  if (space.empty())
    throw Invalid("that is the catalog, not a namespace").Hint("write ON WAREHOUSE");
  return Securable::Namespace(space);
}

}  // namespace

Listing SetGrants(Context& context, Parser& in, bool grants) {
  std::vector<Privilege> privileges;
  do {
    privileges.push_back(ParsePrivilege(in.Take().source));
  } while (in.Accept(","));
  in.Expect("ON");
  const Securable on = ParseSecurable(context, in);
  in.Expect(grants ? "TO ROLE" : "FROM ROLE");
  const std::string role = in.Name();
  in.ExpectEnd();
  context.catalog().access().SetGrants(role, privileges, on, grants);
  return {};
}

Listing ShowGrants(Context& context, Parser& in) {
  in.ExpectEnd();
  const auto or_null = [](const std::string& text) { return text.empty() ? Value() : text; };
  Listing listing = TextListing({"role", "privilege", "namespace", "table"});
  for (const Role& role : context.catalog().access().Roles()) {
    for (const auto& [privilege, on] : role.grants)
      listing.rows.push_back({role.name, ToString(privilege), or_null(on.space), or_null(on.name)});
  }
  return listing;
}

}  // namespace tarn::sql
