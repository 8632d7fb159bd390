// Another catalog of Iceberg tables, under its own names. Implementations are thread-safe, and
// throw kUnavailable if it does not answer.
#pragma once

#include <map>
#include <optional>
#include <stop_token>

#include "tarn/base/units.h"
#include "tarn/iceberg/requirements.h"
#include "tarn/storage/s3_service.h"

namespace tarn {

struct RemoteTable {
  iceberg::StoredMetadata stored;
  std::shared_ptr<S3Service> s3;  // With the keys that the catalog lends; null for Tarn's own.
};

// What a new table gets before its first file is written.
struct Reservation {
  std::string location;
  std::string uuid;
  std::shared_ptr<S3Service> s3;
};

class RemoteCatalog {
 public:
  virtual ~RemoteCatalog() = default;

  // The full names of those just below `parent`, which is empty for the top.
  virtual std::vector<std::string> Namespaces(const std::string& parent,
                                              const std::stop_token& stop) = 0;
  virtual std::optional<Properties> FindNamespace(const std::string& space) = 0;
  // Throws kAlreadyExists.
  virtual void CreateNamespace(const std::string& space, const Properties& properties) = 0;

  // Their names, each with its metadata file if a listing tells that.
  virtual std::map<std::string, std::string> Tables(const std::string& space,
                                                    const std::stop_token& stop) = 0;
  virtual std::optional<RemoteTable> Load(const TableName& name) = 0;
  // `location` is empty for the catalog to choose.
  virtual Reservation Reserve(const TableName& name, const std::string& location) = 0;
  // It asks for no file to be deleted.
  virtual void Drop(const TableName& name) = 0;

  // Whether it only moves a pointer, so that the caller has to write `next` before a commit.
  virtual bool takes_files() const = 0;
  // `next` is what the commit makes of the metadata file `from`. Throws as iceberg::Committer does.
  virtual iceberg::StoredMetadata Commit(const iceberg::TableCommit& commit,
                                         const std::string& from,
                                         const iceberg::StoredMetadata& next) = 0;

  // The kinds of maintenance that the catalog itself does on the table, as far as it tells.
  virtual std::vector<std::string> OwnOptimizers(const TableName& /*name*/) { return {}; }
};

struct AttachOptions {
  bool is_writable = false;
  int64_t deletion_delay_ms = kDayMs;
  int64_t refresh_ms = 60'000;  // Between two listings of all its tables.
  // The folders in which its tables may lie. Without any, anywhere but on this machine.
  std::vector<std::string> locations;
};

struct RemoteLink {
  std::unique_ptr<RemoteCatalog> remote;
  AttachOptions options;
};

// From a catalog's stored spec. It sends no request.
using Connector = std::function<RemoteLink(const std::string& spec)>;

}  // namespace tarn
