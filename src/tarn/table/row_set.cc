#include "tarn/table/row_set.h"

#include <utility>

#include <roaring/roaring64.h>
#include <roaring/roaring64map.hh>

#include "tarn/base/error.h"

namespace tarn {

RowSet::RowSet() : bits_(std::make_unique<roaring::Roaring64Map>()) {}
RowSet::RowSet(RowSet&&) noexcept = default;
RowSet& RowSet::operator=(RowSet&&) noexcept = default;
RowSet::~RowSet() = default;

bool RowSet::Add(int64_t position) { return bits_->addChecked(static_cast<uint64_t>(position)); }

void RowSet::AddAll(const RowSet& other) { *bits_ |= *other.bits_; }

bool RowSet::Contains(int64_t position) const {
  return bits_->contains(static_cast<uint64_t>(position));
}

int64_t RowSet::size() const { return static_cast<int64_t>(bits_->cardinality()); }

void RowSet::ForEach(const std::function<void(int64_t)>& visit, int64_t from, int64_t until) const {
  auto next = bits_->begin();
  if (from > 0) next.move_equalorlarger(from);
  for (const auto end = bits_->end(); next != end && std::cmp_less(*next, until); ++next)
    visit(static_cast<int64_t>(*next));
}

std::string RowSet::Serialize() const {
  roaring::Roaring64Map packed = *bits_;
  packed.runOptimize();
  std::string bytes(packed.getSizeInBytes(), '\0');
  packed.write(bytes.data());
  return bytes;
}

RowSet RowSet::Deserialize(std::string_view bytes) {
  // The C++ class checks only lengths, and operations on a bitmap that breaks its rules may crash.
  const std::unique_ptr<roaring::api::roaring64_bitmap_t,
                        void (*)(roaring::api::roaring64_bitmap_t*)>
      checked(roaring::api::roaring64_bitmap_portable_deserialize_safe(bytes.data(), bytes.size()),
              roaring::api::roaring64_bitmap_free);
  const char* reason = "it is cut short, or out of order";
  if (!checked || !roaring::api::roaring64_bitmap_internal_validate(checked.get(), &reason))
    throw Corrupt("the bitmap of deleted rows is damaged: {}", reason);
  RowSet rows;
  try {
    *rows.bits_ = roaring::Roaring64Map::readSafe(bytes.data(), bytes.size());
  } catch (const std::runtime_error& error) {
    throw Corrupt("the bitmap of deleted rows is damaged: {}", error.what());
  }
  return rows;
}

}  // namespace tarn
