// Changes to a schema that leave every stored value readable.
#pragma once

#include "tarn/table/change.h"
#include "tarn/table/name.h"

namespace tarn {

// Each throws, with the reason, where data could be lost. `table` is for the message.
void Evolve(Schema& schema, const alter::AddColumn& change, FieldId& last_id);
void Evolve(Schema& schema, const alter::DropColumn& change);
void Evolve(Schema& schema, const alter::ChangeColumn& change, const TableName& table);
void Evolve(Schema& schema, const alter::MergeColumns& change, FieldId& last_id);
void Evolve(Schema& schema, const alter::SetIdentifiers& change);

// Whether a primitive column can be given every value of the type `written`.
bool CanHold(const Type& column, const Type& written);

// Throws on repeated or reserved names, empty structs and unfit identifier fields.
void Validate(const Schema& schema);

}  // namespace tarn
