#include "fuzz/targets.h"
#include "tarn/parquet/file_writer.h"
#include "tarn/parquet/source_file.h"
#include "tarn/parquet/splice.h"

namespace tarn::fuzz {
namespace {

// That of the samples, which are not compressed, so that a mutation reaches levels and indices.
FileLayout SampleLayout() {
  Type list = Type::List({TypeId::kInt});
  list.fields[0].id = 4;
  return {{Field{1, "id", Type{TypeId::kLong}}, Field{2, "text", Type{TypeId::kString}},
           Field{3, "list", list}},
          {{"write.parquet.compression-codec", "uncompressed"}}};
}

}  // namespace

// Copies and joins its row groups, as a compaction does.
void Parquet(std::string_view input) {
  static const FileLayout layout = SampleLayout();
  const std::string file = "/t/input.parquet";
  ReadAsFile(file, input, [&](const StorePtr& store) {
    Reading(file, [&] {
      const SourceFile source(store->Open(file));
      if (!source.Fits(layout)) return;
      source.VerifyChecksums();
      FileWriter out(*store, layout, {.path = "/t/output.parquet"});
      std::vector<RowGroup> groups;
      for (int i = 0; i < source.row_groups(); ++i) {
        // A compaction has compared this with the manifest.
        if (source.Rows(i) < 1 || source.Rows(i) > 100'000) return;
        out.Append(groups.emplace_back(source.Copy(i, layout.leaves().size())));
        source.ReadLongs(i, 1);
        source.ReadStrings(i, 2);
      }
      if (groups.empty()) return;
      if (const auto joined = JoinRowGroups(layout, groups)) out.Append(*joined);
      out.Finish();
    });
  });
}

}  // namespace tarn::fuzz
