#include "tarn/iceberg/manifest_copy.h"

#include "tarn/avro/container.h"
#include "tarn/iceberg/manifest_schema.h"

namespace tarn::iceberg {
namespace {

// Passes one record from a decoder to an encoder.
class RecordCopier {
 public:
  RecordCopier(avro::Decoder& in, avro::Encoder& out) : in_(in), out_(out) {}

  // A field for which `edit` returns false is copied.
  void Record(const avro::Node& type, const std::function<bool(int, const avro::Node&)>& edit) {
    for (const avro::RecordField& field : Branch(type).fields) {
      if (!edit(field.id.value_or(-1), *field.type)) Verbatim([&] { in_.Skip(*field.type); });
    }
  }

  bool Path(const avro::Node& type, const PathMap& move) {
    if (Branch(type).kind != avro::Node::kNull) out_.Bytes(move(std::string(in_.Bytes())));
    return true;
  }

  // The number 0 also ends an array.
  bool Number(const avro::Node& type, int64_t number) {
    if (const avro::Node& branch = Branch(type); branch.kind != avro::Node::kNull) {
      in_.Skip(branch);
      out_.Long(number);
    }
    return true;
  }

  bool BoundOfPaths(const avro::Node& type, const std::string& path) {
    if (Branch(type).kind == avro::Node::kNull) return true;
    std::map<int64_t, std::string> bounds;
    in_.Blocks([&] {
      const int64_t field = in_.Long();
      const std::string_view bound = in_.Bytes();
      bounds[field] = field == hidden::kDeletedPath ? path : std::string(bound);
    });
    out_.Array(bounds, [&](const auto& bound) {
      out_.Long(bound.first);
      out_.Bytes(bound.second);
    });
    return true;
  }

 private:
  void Verbatim(const std::function<void()>& read) {
    const std::string_view before = in_.rest();
    read();
    out_.Fixed(before.substr(0, before.size() - in_.rest().size()));
  }

  const avro::Node& Branch(const avro::Node& type) {
    const avro::Node* branch = nullptr;
    Verbatim([&] { branch = &in_.Branch(type); });
    return *branch;
  }

  avro::Decoder& in_;
  avro::Encoder& out_;
};

std::string CopyRecords(std::string_view bytes,
                        const std::function<void(RecordCopier&, const avro::Node&, size_t)>& copy) {
  const avro::ContainerReader reader(bytes);
  avro::ContainerWriter writer(reader.header().at("avro.schema"), reader.header());
  size_t number = 0;
  reader.ForEach([&](avro::Decoder& in, const avro::Node& record) {
    RecordCopier copier(in, writer.NextRecord());
    copy(copier, record, number++);
  });
  return writer.Finish();
}

}  // namespace

std::string MovedManifest(std::string_view bytes, const PathMap& move,
                          const std::function<std::optional<RewrittenFile>(size_t)>& rewritten) {
  return CopyRecords(bytes, [&](RecordCopier& copier, const avro::Node& entry, size_t number) {
    const std::optional<RewrittenFile> file = rewritten(number);
    const auto edit_file = [&](int field, const avro::Node& type) {
      if (field == id::kFilePath || field == id::kReferencedFile) return copier.Path(type, move);
      if (!file) return false;
      if (field == id::kFileSize) return copier.Number(type, file->size);
      if (field == id::kSplitOffsets) return copier.Number(type, 0);
      return file->targets && (field == id::kLowerBounds || field == id::kUpperBounds) &&
             copier.BoundOfPaths(
                 type, field == id::kLowerBounds ? file->targets->first : file->targets->second);
    };
    copier.Record(entry, [&](int field, const avro::Node& type) {
      if (field == id::kDataFile) copier.Record(type, edit_file);
      return field == id::kDataFile;
    });
  });
}

std::string MovedManifestList(std::string_view bytes, const PathMap& move,
                              const std::function<int64_t(size_t)>& length_of) {
  return CopyRecords(bytes, [&](RecordCopier& copier, const avro::Node& manifest, size_t number) {
    copier.Record(manifest, [&](int field, const avro::Node& type) {
      if (field == id::kManifestPath) return copier.Path(type, move);
      return field == id::kManifestLength && copier.Number(type, length_of(number));
    });
  });
}

}  // namespace tarn::iceberg
