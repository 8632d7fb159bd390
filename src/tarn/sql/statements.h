// The statements that Tarn parses itself. Each starts after the keywords that name it, stages its
// work in the context's transaction or does it at once, and returns its result.
#pragma once

#include "tarn/sql/context.h"

namespace tarn::sql {

// `with` is the WITH clause in front of the statement, if any.
Listing Insert(Context& context, Parser& in, Tokens with);
Listing Update(Context& context, Parser& in, Tokens with);
Listing Delete(Context& context, Parser& in, Tokens with);
Listing Merge(Context& context, Parser& in, Tokens with);
Listing Truncate(Context& context, Parser& in);

Listing CreateTable(Context& context, Parser& in, bool replace);
Listing AlterTable(Context& context, Parser& in);
Listing Restore(Context& context, Parser& in);

Listing OptimizeTable(Context& context, Parser& in);
Listing VacuumTable(Context& context, Parser& in);

Listing CreateNamespace(Context& context, Parser& in);
Listing DropNamespace(Context& context, Parser& in);
Listing CreateView(Context& context, Parser& in, bool replace);
Listing DropRelation(Context& context, Parser& in, bool is_view);
Listing RenameRelation(Context& context, Parser& in);

Listing SetGrants(Context& context, Parser& in, bool grants);
Listing ShowGrants(Context& context, Parser& in);

// These give nothing for a statement that turns out to be DuckDB's.
std::optional<Listing> Call(Context& context, Parser& in);
std::optional<Listing> Describe(Context& context, Parser& in);
std::optional<Listing> Show(Context& context, Parser& in);

// What follows CLUSTER BY.
std::vector<FieldPath> ParseClustering(Parser& in);
// `type [NOT NULL] [DEFAULT value] [COMMENT 'text']`
Field ParseColumn(Context& context, Parser& in, std::string name);
Value ParseDefault(Context& context, Parser& in, const Type& type);

// For what the grammar has room for, but Tarn cannot do.
inline Error NotYet(const Parser& in, std::string_view what) {
  return in.At(in.Peek(), Unsupported("{} is not supported yet", what));
}

}  // namespace tarn::sql
