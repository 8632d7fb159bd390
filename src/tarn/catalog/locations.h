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

// What a table reads and writes through.
StorePtr StoreFor(const Actor& actor, const std::string& location, const Properties& properties);

// Throws unless the caller may put the new table `name` at `location`.
void CheckNewLocation(const Actor& actor, const TableName& name, const std::string& location,
                      const Overlap& overlap = {});

// Throws kDenied if someone other than an administrator adds a folder that is outside `allowed`.
void CheckFolders(const Caller& caller, const std::vector<std::string>& allowed,
                  const Properties& properties);

}  // namespace tarn
