#include "tarn/catalog/upload_store.h"

namespace tarn {

void UploadStore::Add(const Upload& upload) const {
  actor_.Do(actor_.Entry("upload-file", table_name_, upload.id), [&] {
    actor_.database().Run(
        "INSERT INTO tarn_uploads (id, table_id, name, size, principal, uploaded_ms, status, "
        "error) VALUES (?, ?, ?, ?, ?, ?, ?, '')",
        {upload.id, table_id_, upload.name, upload.size, upload.principal, upload.uploaded_ms,
         upload.status});
  });
}

std::vector<Upload> UploadStore::Select(const std::string& condition, Values parameters) const {
  parameters.insert(parameters.begin(), table_id_);
  std::vector<Upload> uploads;
  for (const Values& row : actor_.database().Run(
           "SELECT * FROM tarn_uploads WHERE table_id = ? AND " + condition, parameters)) {
    const auto text = [&](size_t column) { return row[column].as<std::string>(); };
    const auto number = [&](size_t column) {
      return row[column].is_null() ? std::nullopt : std::optional(row[column].as<int64_t>());
    };
    uploads.push_back({*number(0), text(1), text(3), *number(4), text(5), *number(6), text(7),
                       text(8), number(9), number(10), number(11)});
  }
  return uploads;
}

std::optional<Upload> UploadStore::Find(const std::string& id) const {
  std::vector<Upload> found = Select("id = ?", {id});
  return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
}

std::vector<Upload> UploadStore::List(const std::string& status, const std::string& principal,
                                      RecordPage page) const {
  return Select(
      "? IN ('', status) AND ? IN ('', principal) AND number < ? ORDER BY number DESC LIMIT ?",
      {status, principal, page.before, page.limit});
}

void UploadStore::NoteFailure(const Upload& upload) const {
  actor_.database().Write(
      "UPDATE tarn_uploads SET status = ?, error = ?, line = ? WHERE id = ? AND status <> ?",
      {std::string(Upload::kFailed), upload.error, Value::OrNull(upload.line), upload.id,
       std::string(Upload::kCompleted)});
}

void UploadStore::Remove(const Upload& upload) const {
  actor_.Do(actor_.Entry("delete-upload", table_name_, upload.id),
            [&] { actor_.database().Run("DELETE FROM tarn_uploads WHERE id = ?", {upload.id}); });
}

void UploadStore::RemoveAll() const {
  actor_.database().Write("DELETE FROM tarn_uploads WHERE table_id = ?", {table_id_});
}

std::vector<UploadClaim> UploadStore::Claims() const {
  std::vector<UploadClaim> claims;
  for (const Values& row :
       actor_.database().Run("SELECT * FROM tarn_upload_claims WHERE table_id = ?", {table_id_}))
    claims.push_back({row[1].as<int64_t>(), row[2].as<int64_t>(), row[3].as<std::string>(),
                      row[4].as<int64_t>()});
  return claims;
}

void UploadStore::AddClaim(const UploadClaim& claim) const {
  actor_.database().Write("INSERT INTO tarn_upload_claims VALUES (?, ?, ?, ?, ?)",
                          {table_id_, claim.token, claim.base, claim.upload, claim.rows});
}

void UploadStore::DropClaims(int64_t token) const {
  actor_.database().Write("DELETE FROM tarn_upload_claims WHERE token = ?", {token});
}

void UploadStore::Complete(int64_t token, std::optional<SnapshotId> snapshot) const {
  actor_.database().Transact([&] {
    actor_.database().Run(
        "UPDATE tarn_uploads SET status = ?, error = '', line = NULL, snapshot = ?, row_count = "
        "claim.row_count FROM tarn_upload_claims AS claim WHERE upload = id AND token = ?",
        {std::string(Upload::kCompleted), Value::OrNull(snapshot), token});
    DropClaims(token);
  });
}

void RequireNoWaitingUploads(const Actor& actor, const std::string& table_id) {
  if (!actor.database()
           .Run("SELECT 1 FROM tarn_uploads WHERE table_id = ? AND status <> ? LIMIT 1",
                {table_id, std::string(Upload::kCompleted)})
           .empty())
    throw Invalid("uploaded files are waiting in the table's location")
        .Hint("process or delete them first");
}

}  // namespace tarn
