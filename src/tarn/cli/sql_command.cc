// tarn sql: statements from an argument, a file, a pipe or the shell.
#include <algorithm>

#include <poll.h>
#include <unistd.h>

#include "tarn/base/units.h"
#include "tarn/cli/commands.h"
#include "tarn/cli/output.h"
#include "tarn/cli/remote_session.h"
#include "tarn/cli/shell.h"
#include "tarn/ingest/text_input.h"

namespace tarn::cli {
namespace {

// Runs each statement as soon as it is complete, so that another program can drive a session.
void RunStream(sql::Executor& session, Output& output, const std::stop_token& stop) {
  std::string pending;
  std::string block(64 * kKiB, '\0');
  int line = 1;
  for (ssize_t count = 1; count > 0;) {
    for (pollfd input{STDIN_FILENO, POLLIN}; poll(&input, 1, 50) == 0;) ThrowIfStopped(stop);
    count = read(STDIN_FILENO, block.data(), block.size());
    if (count < 0) throw Error(ErrorKind::kUnavailable, "cannot read standard input");
    pending.append(block, 0, count);
    const auto complete = std::string_view(pending).substr(
        0, count == 0 ? pending.size() : sql::CompleteLength(pending));
    session.Execute({complete, line}, output, stop);
    line += static_cast<int>(std::ranges::count(complete, '\n'));
    pending.erase(0, complete.size());
  }
}

}  // namespace

int RunSql(const Environment& env, const SqlArguments& arguments) {
  const OutputFormat format = env.json        ? OutputFormat::kJson
                              : arguments.csv ? OutputFormat::kCsv
                                              : OutputFormat::kTable;
  std::unique_ptr<sql::Executor> session;
  if (env.server != nullptr) {
    session = std::make_unique<RemoteSession>(*env.server);
  } else {
    session = env.warehouse.OpenSession();
  }
  const bool has_file =
      !arguments.file.empty() && arguments.file != "-" && arguments.file != "/dev/stdin";
  if (!arguments.statements && arguments.file.empty() && isatty(STDIN_FILENO) != 0) {
    RunShell(*session, format, env.interrupts);
    return kDone;
  }
  const auto output = MakeOutput(format);
  const std::stop_token stop = env.interrupts.Renew();
  if (arguments.statements || has_file) {
    const std::string script = has_file ? ReadWholeText(arguments.file) : *arguments.statements;
    session->Execute({script}, *output, stop);
  } else {
    RunStream(*session, *output, stop);
  }
  if (session->in_transaction())
    throw Invalid("the transaction was never committed, and is rolled back")
        .Hint("end it with COMMIT");
  output->Finish();
  return kDone;
}

}  // namespace tarn::cli
