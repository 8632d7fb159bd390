#pragma once

// The Protobuf files of a registered schema, as descriptors.

#include <span>

#include <google/protobuf/descriptor.h>

#include "tarn/kafka/registry.h"

namespace tarn::payload {

class ProtoFiles {
 public:
  // Each file is `.proto` text, or a serialized descriptor in base64.
  explicit ProtoFiles(const kafka::RegisteredSchema& schema);

  // Throws kInvalidInput if the indexes lead to no message.
  const google::protobuf::Descriptor& Message(std::span<const int64_t> indexes) const;

 private:
  const google::protobuf::FileDescriptor* Build(const std::string& name, const std::string& text);

  google::protobuf::DescriptorPool pool_;
  const google::protobuf::FileDescriptor* main_ = nullptr;
};

}  // namespace tarn::payload
