// Objects as files on a local or mounted file system.
#pragma once

#include "tarn/storage/object_store.h"

namespace tarn {

StorePtr MakeLocalStore();

}  // namespace tarn
