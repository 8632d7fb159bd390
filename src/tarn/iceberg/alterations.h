// Turns definitions and alterations into metadata updates.
#pragma once

#include "tarn/iceberg/update.h"

namespace tarn::iceberg {

inline constexpr std::string_view kFormat = "iceberg";

// The format has no clustering, so a property holds the keys, by id, which outlasts a rename.
std::vector<FieldId> ClusteringOf(const TableMetadata& table);

// What a new table has unless its creator says otherwise.
Properties DefaultProperties();

// Fills the empty draft of a new table, whose definition has its location.
void Define(Draft& draft, const TableDefinition& definition, const std::string& uuid);

// Throws, with the reason, if the table cannot be altered so.
void Alter(Draft& draft, const Alteration& alteration, const TableName& name, int64_t now_ms);

}  // namespace tarn::iceberg
