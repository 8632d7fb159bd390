// tarn serve
#include <cstdio>

#include <fmt/format.h>

#include "tarn/cli/commands.h"

namespace tarn::cli {

int RunServe(const Environment& env, const server::ServeSettings& settings) {
  const auto announce = [&](const server::Announcement& server) {
    const auto& [url, credential_file] = server;
    if (env.json) {
      fmt::println("{}", server::Dump({{"url", url},
                                       {"warehouse", env.warehouse.folder()},
                                       {"credential_file", server::OrNull(credential_file)}}));
    } else {
      fmt::println(
          "Serving {} at {}\nThe console is there, and engines find the Iceberg REST catalog at "
          "{}/iceberg",
          env.warehouse.folder(), url, url);
      if (!credential_file.empty()) {
        fmt::println(
            "\nCreated the administrator, whose credential is in {0}\nSign in with it:\n  tarn "
            "--server {1} --credential-file {0} sql",
            credential_file, url);
      }
    }
    std::fflush(stdout);
  };
  server::Serve(env.warehouse, settings, announce, env.interrupts.Renew(/*on_terminate=*/true));
  return kDone;
}

}  // namespace tarn::cli
