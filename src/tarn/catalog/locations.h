// Where a table's files may lie. Only an administrator chooses that, so nobody else can point a
// table at data that is not its own.
#pragma once

#include <string>
#include <vector>

#include "tarn/catalog/actor.h"

namespace tarn {

std::string DefaultLocation(const Backend& backend, const TableName& name, const std::string& uuid);

// The table's location, and the folders that its properties add.
std::vector<std::string> OwnFolders(const std::string& location, const Properties& properties);

// Tarn's own, unless an attached catalog has lent `s3`.
StorePtr StoreWith(const Actor& actor, const std::shared_ptr<S3Service>& s3);
// What a table reads and writes through.
StorePtr StoreFor(const Actor& actor, const std::string& location, const Properties& properties,
                  const std::shared_ptr<S3Service>& s3 = nullptr);

// Throws unless the caller may put the new table `name` at `location`.
void CheckNewLocation(const Actor& actor, const TableName& name, const std::string& location,
                      const Overlap& overlap = {});

// Throws kDenied if someone other than an administrator adds a folder that the table did not have
// with its `old` properties, or has it write to one that it only read.
void CheckFolders(const Caller& caller, const std::string& location, const Properties& old,
                  const Properties& properties);

// A shared database remembers its first warehouse, so that no process puts new tables where the
// others cannot read them.
void RequireOneWarehouse(Database& database, const std::string& warehouse);

}  // namespace tarn
