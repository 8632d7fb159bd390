// Who may make a commit. That follows from what it changes, so one rule serves SQL and REST.
#pragma once

#include <string>

#include "tarn/catalog/actor.h"
#include "tarn/iceberg/requirements.h"

namespace tarn {

// Tarn wrote the files of its own commits. Those of an engine are read before they are believed.
enum class Author { kTarn, kEngine };

// `before` is null for a new table, and `after` is what the commit would leave.
void Authorize(const Actor& actor, Author author, const iceberg::TableCommit& commit,
               const FoundTable* before, const iceberg::TableMetadata& after);

// Whether the properties differ in what is kept, and for how long.
bool ChangesRetention(const Properties& before, const Properties& after);

// For the audit trail, such as "append of snapshot 7; schema". It names no value of a row.
std::string Describe(const iceberg::TableCommit& commit);

// For what follows a commit, and must not make it look refused.
void Afterwards(const std::function<void()>& work);

}  // namespace tarn
