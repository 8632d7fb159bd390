// How an engine gets at a table's files on S3: with vended keys, or by having requests signed.
#pragma once

#include "tarn/server/route.h"

namespace tarn::server {

// The members of a load result that say so, as the request's X-Iceberg-Access-Delegation asks.
Json StorageAccess(const Call& call, const FoundTable& table);

// Lets the caller write the files of a table that it has yet to commit.
void RememberStaged(const Call& call, const FoundTable& table);
// Once the table exists, only its grants count, whatever name it comes to have.
void EndStaging(const Call& call, const std::string& location);

}  // namespace tarn::server
