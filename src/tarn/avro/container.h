// Avro object container files, held in memory.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "tarn/avro/binary.h"

namespace tarn::avro {

using Header = std::map<std::string, std::string, std::less<>>;

// Reads the null, deflate, snappy and zstandard codecs. Does not own the file's bytes.
class ContainerReader {
 public:
  explicit ContainerReader(std::string_view file);

  const Header& header() const { return header_; }

  // `read` consumes one record of the given type.
  void ForEach(const std::function<void(Decoder&, const Node&)>& read) const;

 private:
  Decoder blocks_;
  Header header_;
  NodePtr schema_;
  std::string_view sync_;
};

// Writes with the deflate codec, which every reader has.
class ContainerWriter {
 public:
  ContainerWriter(std::string schema, Header header);

  // Returns the encoder to write exactly one more record to.
  Encoder& NextRecord();
  // Of the blocks that are complete.
  int64_t size() const { return std::ssize(file_.bytes()); }
  const std::string& Finish();

 private:
  void EndBlock();

  Encoder file_;
  Encoder block_;
  int64_t records_ = 0;
  std::string sync_;
};

}  // namespace tarn::avro
