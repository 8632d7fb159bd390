// The files that were uploaded to tables, and which commits are about to load them. It checks no
// privilege; service/uploads.h does.
#pragma once

#include <optional>
#include <vector>

#include "tarn/catalog/records.h"
#include "tarn/table/table.h"

namespace tarn {

struct Upload {
  static constexpr const char* kPending = "pending";
  static constexpr const char* kFailed = "failed";
  static constexpr const char* kCompleted = "completed";

  bool is_completed() const { return status == kCompleted; }

  int64_t number = 0;  // For paging.
  std::string id;
  std::string name;  // Only a label.
  int64_t size = 0;
  std::string principal;
  int64_t uploaded_ms = 0;
  std::string status = kPending;
  std::string error;
  std::optional<int64_t> line;
  std::optional<int64_t> rows;
  std::optional<SnapshotId> snapshot;
};

// Says that the commit which moves the table's token from `base` to `token` loads the upload.
struct UploadClaim {
  int64_t token = 0;
  int64_t base = 0;
  std::string upload;
  int64_t rows = 0;
};

// Every engine's clean-up skips a folder that starts with an underscore.
inline std::string UploadFolder(const Table& table) { return table.location() + "/_uploads"; }
inline std::string UploadLocation(const Table& table, const std::string& id) {
  return UploadFolder(table) + "/" + id;
}

// For a change after which they would not be found. Throws kInvalidInput.
void RequireNoWaitingUploads(const Actor& actor, const std::string& table_id);

class UploadStore {
 public:
  UploadStore(const Actor& actor, const Table& table)
      : actor_(actor), table_name_(table.name()), table_id_(table.id()) {}

  void Add(const Upload& upload) const;
  std::optional<Upload> Find(const std::string& id) const;
  // Newest first. An empty status or principal stands for all.
  std::vector<Upload> List(const std::string& status, const std::string& principal,
                           RecordPage page) const;
  // Does nothing to one that is completed.
  void NoteFailure(const Upload& upload) const;
  void Remove(const Upload& upload) const;
  void RemoveAll() const;

  std::vector<UploadClaim> Claims() const;
  void AddClaim(const UploadClaim& claim) const;
  void DropClaims(int64_t token) const;
  // Completes the uploads that were claimed with the token.
  void Complete(int64_t token, std::optional<SnapshotId> snapshot) const;

 private:
  std::vector<Upload> Select(const std::string& condition, Values parameters) const;

  const Actor& actor_;
  TableName table_name_;
  std::string table_id_;
};

}  // namespace tarn
