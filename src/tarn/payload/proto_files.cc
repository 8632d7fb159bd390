#include "tarn/payload/proto_files.h"

#include <map>

#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "tarn/base/crypto.h"
#include "tarn/base/error.h"

namespace tarn::payload {

namespace {

namespace pb = google::protobuf;

// A registry knows these files by itself, and so does not list them among the references.
const std::map<std::string, std::string>& BuiltInFiles() {
  static const std::map<std::string, std::string> kFiles = {
      {"confluent/type/decimal.proto",
       "package confluent.type; message Decimal { bytes value = 1; uint32 precision = 2; int32 "
       "scale = 3; }"},
      {"google/type/date.proto",
       "package google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; }"},
      {"google/type/timeofday.proto",
       "package google.type; message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds "
       "= 3; int32 nanos = 4; }"},
      {"google/type/money.proto",
       "package google.type; message Money { string currency_code = 1; int64 units = 2; int32 "
       "nanos = 3; }"},
      {"google/type/latlng.proto",
       "package google.type; message LatLng { double latitude = 1; double longitude = 2; }"},
  };
  return kFiles;
}

struct ProtoErrors final : pb::io::ErrorCollector, pb::DescriptorPool::ErrorCollector {
  void RecordError(int line, pb::io::ColumnNumber, absl::string_view message) override {
    if (first.empty()) first = fmt::format("line {}: {}", line + 1, std::string(message));
  }
  void RecordError(absl::string_view, absl::string_view element, const pb::Message*, ErrorLocation,
                   absl::string_view message) override {
    if (first.empty()) first = fmt::format("{}: {}", std::string(element), std::string(message));
  }
  std::string first;
};

}  // namespace

ProtoFiles::ProtoFiles(const kafka::RegisteredSchema& schema) {
  // A file that only declares options, such as confluent/meta.proto, need not be there.
  pool_.AllowUnknownDependencies();
  for (const auto& [name, text] : schema.references) Build(name, text);
  main_ = Build("the schema", schema.text);
}

const pb::FileDescriptor* ProtoFiles::Build(const std::string& name, const std::string& text) {
  if (const pb::FileDescriptor* built = pool_.FindFileByName(name)) return built;
  pb::FileDescriptorProto file;
  ProtoErrors errors;
  if (const pb::FileDescriptor* well_known =
          pb::DescriptorPool::generated_pool()->FindFileByName(name)) {
    well_known->CopyTo(&file);
  } else if (text.find_first_of(" ;{") == std::string::npos) {
    if (!file.ParseFromString(FromBase64(text).value_or("?")))
      throw Corrupt("{} is not a Protobuf file", name);
  } else {
    pb::io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
    pb::io::Tokenizer tokens(&input, &errors);
    pb::compiler::Parser parser;
    parser.RecordErrorsTo(&errors);
    if (!parser.Parse(&tokens, &file)) throw Corrupt("{}: {}", name, errors.first);
  }
  file.set_name(name);
  for (const std::string& needed : file.dependency()) {
    if (BuiltInFiles().contains(needed))
      Build(needed, "syntax = \"proto3\"; " + BuiltInFiles().at(needed));
    if (pb::DescriptorPool::generated_pool()->FindFileByName(needed) != nullptr) Build(needed, "");
  }
  const pb::FileDescriptor* built = pool_.BuildFileCollectingErrors(file, &errors);
  if (built == nullptr) throw Corrupt("{}: {}", name, errors.first);
  return built;
}

const pb::Descriptor& ProtoFiles::Message(std::span<const int64_t> indexes) const {
  const pb::Descriptor* message = nullptr;
  for (const int64_t index : indexes) {
    if (index < 0 || index >= (message != nullptr ? message->nested_type_count()
                                                  : main_->message_type_count())) {
      message = nullptr;
      break;
    }
    message = message != nullptr ? message->nested_type(static_cast<int>(index))
                                 : main_->message_type(static_cast<int>(index));
  }
  if (message == nullptr)
    throw Invalid("the record's message indexes lead to no message of its schema");
  return *message;
}

}  // namespace tarn::payload
