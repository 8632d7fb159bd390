// Views, as one caller may see and change them.
#pragma once

#include <optional>
#include <span>

#include "tarn/catalog/actor.h"
#include "tarn/iceberg/view.h"

namespace tarn {

using iceberg::View;

struct StoredView {
  iceberg::ViewMetadata metadata;
  std::string file;
};

class Views {
 public:
  explicit Views(const Actor& actor) : actor_(actor) {}

  // Nothing if there is no such view, or the caller has no privilege on it.
  std::optional<StoredView> Find(const TableName& name) const;

  StoredView Create(const TableName& name, std::span<const iceberg::ViewUpdate> updates) const;
  // Throws kConflict unless the view has `uuid`, if that is given.
  StoredView Change(const TableName& name, std::span<const iceberg::ViewUpdate> updates,
                    const std::string& uuid = "") const;
  // Creates the view, or with `replace` makes `view` its next version.
  void Save(const TableName& name, const View& view, bool replace) const;
  StoredView Register(const TableName& name, const std::string& file) const;

 private:
  StoredView Store(PointerSwap swap, const iceberg::ViewMetadata& old,
                   std::span<const iceberg::ViewUpdate> updates) const;

  const Actor& actor_;
};

}  // namespace tarn
