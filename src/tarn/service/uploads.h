// Files that wait in a table's folder until someone loads them. INSERT is enough for one's own
// files. Seeing those of others takes SELECT, and touching them MODIFY.
#pragma once

#include "tarn/catalog/catalog.h"
#include "tarn/engine/engine.h"
#include "tarn/ingest/load_options.h"

namespace tarn {

struct ProcessRequest {
  std::vector<std::string> ids;
  bool replaces = false;  // All rows of the table.
  ReadOptions reading;
};

class Uploads {
 public:
  using Body = std::function<void(const std::function<void(std::string_view)>& take)>;

  // Keeps the reference.
  Uploads(const Catalog& catalog, const TableName& table);

  // `name` is a label, and has no say in where the bytes go.
  Upload Receive(const std::string& name, const Body& body) const;
  std::vector<Upload> List(const std::string& status, RecordPage page) const;
  Upload Get(const std::string& id, Privilege for_others = Privilege::kSelect) const;
  void Delete(const std::string& id) const;

  // Loads those that are not completed in one commit, and returns all as they are then. If one
  // cannot be read it is marked as failed, nothing is committed, and InvalidFields names it.
  std::vector<Upload> Process(Engine& engine, const ProcessRequest& request,
                              const std::stop_token& stop) const;

 private:
  std::vector<Upload> Waiting(const ProcessRequest& request) const;

  const Catalog& catalog_;
  TablePtr table_;
};

}  // namespace tarn
