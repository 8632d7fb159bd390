#include "fuzz/targets.h"
#include "tarn/delta/action_json.h"
#include "tarn/delta/files.h"
#include "tarn/delta/log.h"

namespace tarn::fuzz {

// As the first commit of a log, whose files are then planned.
void Delta(std::string_view input) {
  const std::string file = "/t/_delta_log/00000000000000000000.json";
  ReadAsFile(file, input, [](const StorePtr& store) { delta::Log(store, "/t").Read(0, 0); });
  const auto store = std::make_shared<test::MemoryStore>();
  store->Put(file, input);
  delta::Log log(store, "/t");
  const delta::SnapshotPtr state = log.Latest();
  log.HistoryUpTo(0);
  const auto& schema = state->definition->schema;
  const delta::FileDecoder decoder(state->definition, schema, "/t");
  for (const Field& field : schema->fields)
    decoder.Plan(state->files, Predicate::Of(Predicate::kNotNull, field), *store);
  state->clustering();
}

}  // namespace tarn::fuzz
