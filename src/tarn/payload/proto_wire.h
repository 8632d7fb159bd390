#pragma once

// Protobuf's wire format, and the well-known messages that are stored as single values.

#include <optional>
#include <string_view>

#include "tarn/base/error.h"
#include "tarn/payload/column.h"

namespace tarn::payload {

// Throws kCorrupt rather than read past the end.
class ProtoWire {
 public:
  enum Kind { kVarint = 0, kFixed64 = 1, kBytes = 2, kGroup = 3, kGroupEnd = 4, kFixed32 = 5 };
  struct Item {
    uint64_t number = 0;
    Kind kind = kVarint;
    uint64_t bits = 0;
    std::string_view bytes;  // Also the inside of a group.
  };

  explicit ProtoWire(std::string_view bytes) : rest_(bytes) {}
  bool done() const { return rest_.empty(); }
  Item Next(int depth = 0);
  // Without a tag, as in a packed list.
  uint64_t Number(Kind kind);

 private:
  std::string_view Take(uint64_t size);

  std::string_view rest_;
};

// The type of a message such as google.protobuf.Timestamp, and how to read one.
struct WellKnown {
  static const WellKnown* Find(std::string_view full_name);

  TypeId type;
  void (*read)(std::string_view bytes, Column& out);
};

}  // namespace tarn::payload
