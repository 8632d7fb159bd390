// One executable for all targets: `tarn_fuzz --target=NAME [libFuzzer's options] CORPUS`.
#include <array>
#include <cstdio>

#include "fuzz/targets.h"

namespace tarn::fuzz {
namespace {

using Target = void (*)(std::string_view);
constexpr std::array<std::pair<std::string_view, Target>, 7> kTargets = {
    {{"avro", Avro},
     {"metadata", IcebergMetadata},
     {"vectors", Vectors},
     {"parquet", Parquet},
     {"delta", Delta},
     {"sql", Sql},
     {"payload", Payload}}};

Target chosen = nullptr;

}  // namespace

void ReadAsFile(const std::string& file, std::string_view bytes,
                const std::function<void(const StorePtr&)>& read) {
  const auto store = std::make_shared<test::MemoryStore>();
  store->Put(file, bytes);
  try {
    read(store);
  } catch (const Error& error) {
    if (std::string_view(error.what()).contains(file)) return;
    std::fprintf(stderr, "the error names no file: %s\n", error.what());
    std::abort();
  }
}

}  // namespace tarn::fuzz

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  for (const std::string_view argument : std::span(*argv, *argc)) {
    for (const auto& [name, target] : tarn::fuzz::kTargets) {
      if (argument == fmt::format("--target={}", name)) tarn::fuzz::chosen = target;
    }
  }
  if (tarn::fuzz::chosen != nullptr) return 0;
  std::fputs("error: give --target=NAME, with a name of tests/fuzz/main.cc\n", stderr);
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  try {
    tarn::fuzz::chosen({bytes, size});
  } catch (const tarn::Error&) {
    return 0;
  }
  return 0;
}
