#include "tarn/sql/names.h"

#include <fmt/format.h>

#include "tarn/base/text.h"
#include "tarn/sql/grammar.h"

namespace tarn::sql {

TableRef TableRef::Parse(const std::string& space, const std::string& entry) {
  TableRef result{TableName{space, entry.substr(0, entry.find_first_of("@$"))}};
  const size_t dollar = entry.find('$');
  if (dollar != std::string::npos) result.listing = Lower(entry.substr(dollar + 1));
  if (const size_t at = entry.find('@'); at < dollar)
    result.ref = entry.substr(at + 1, dollar - at - 1);
  return result;
}

std::string TableRef::Entry() const {
  return name.name + (ref.empty() ? "" : "@" + ref) + (listing.empty() ? "" : "$" + listing);
}

std::string TableRef::Sql() const {
  return fmt::format("tarn.{}.{}", QuoteName(name.space), QuoteName(Entry()));
}

std::string SqlName(const TableName& name) {
  std::string text;
  for (const std::string& level : Split(name.space, '.')) text += QuoteName(level) + ".";
  return text + QuoteName(name.name);
}

std::string NamespaceOf(std::span<const std::string> path) {
  return Join(path.subspan(!path.empty() && EqualsIgnoreCase(path[0], "tarn") ? 1 : 0), ".");
}

TableRef ResolvePath(Transaction& transaction, std::span<const std::string> path,
                     const std::string& default_space) {
  const auto split = [&](std::span<const std::string> parts) {
    const std::string space = NamespaceOf(parts.first(parts.size() - 1));
    return TableRef::Parse(space.empty() ? default_space : space, parts.back());
  };
  TableRef whole = split(path);
  if (path.size() < 2 || transaction.catalog().names().Find(whole.name)) return whole;
  TableRef owner = split(path.first(path.size() - 1));
  const bool is_namespace =
      transaction.catalog().names().FindNamespace(whole.name.space).has_value();
  if ((path.size() == 2 && is_namespace) || !transaction.Find(owner.name)) return whole;
  const std::string& last = path.back();
  if (last.starts_with("branch_") || last.starts_with("tag_")) {
    owner.ref = last.substr(last.find('_') + 1);
  } else if (is_namespace) {
    return whole;
  } else {
    owner.listing = Lower(last);
  }
  return owner;
}

}  // namespace tarn::sql
