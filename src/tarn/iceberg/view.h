// Iceberg view metadata.
#pragma once

#include <string>

#include "tarn/table/properties.h"
#include "tarn/table/schema.h"

namespace tarn::iceberg {

struct View {
  std::string sql;
  std::string default_namespace;  // Where names without a namespace are looked up.
  std::vector<Field> columns;
  Properties properties;
};

// Prefers Tarn's own dialect, and otherwise takes the first SQL that the view has.
View ParseView(std::string_view json);

// Metadata with `view` as its current version. It keeps the history of `previous`, if not empty.
std::string ViewJson(const View& view, std::string_view previous, const std::string& uuid,
                     const std::string& location, int64_t now_ms);

}  // namespace tarn::iceberg
