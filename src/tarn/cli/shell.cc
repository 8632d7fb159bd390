#include "tarn/cli/shell.h"

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <utility>

#include <fmt/format.h>
#include <histedit.h>

#include "tarn/base/clock.h"
#include "tarn/base/text.h"

namespace tarn::cli {
namespace {

constexpr std::string_view kHelp =
    R"(End a statement with ; and Enter. Tab completes keywords and names, Up and Down go through the
history, Ctrl-C drops the text or cancels the running statement, and Ctrl-D or .quit leaves.
Try SHOW DATABASES; SHOW TABLES; DESCRIBE db.t; SELECT * FROM db."t$snapshots";)";

constexpr std::string_view kKeywords =
    "ALTER AND BEGIN BETWEEN BRANCH BY CALL CASE COLUMN COLUMNS COMMIT CREATE DATABASE DATABASES "
    "DELETE DESCRIBE DISTINCT "
    "DROP EXISTS EXPLAIN FORMATTED FROM GROUP HAVING HISTORY INSERT INTO JOIN LIMIT MATCHED MERGE "
    "NULL OPTIMIZE ORDER "
    "OVERWRITE PARTITION PARTITIONED RENAME REPLACE RESTORE ROLLBACK SELECT SET SHOW TABLE TABLES "
    "TBLPROPERTIES THEN "
    "TIMESTAMP TRUNCATE UNION UPDATE USING VALUES VERSION VIEW WHEN WHERE WITH";

std::string HistoryPath() {
  if (const char* path = std::getenv("TARN_HISTORY")) return path;
  const char* home = std::getenv("HOME");
  return home != nullptr ? std::string(home) + "/.tarn_history" : "";
}

// Edits a whole statement at a time, however many lines it has.
class Editor {
 public:
  explicit Editor(sql::Executor& session) : session_(session) {
    history(history_.get(), &event_, H_SETSIZE, 1000);
    history(history_.get(), &event_, H_SETUNIQUE, 1);
    history(history_.get(), &event_, H_LOAD, HistoryPath().c_str());
    EditLine* line = line_.get();
    el_set(line, EL_CLIENTDATA, this);
    el_set(line, EL_EDITOR, "emacs");
    el_set(line, EL_HIST, history, history_.get());
    el_set(
        line, EL_PROMPT,
        +[](EditLine* self) { return Of(self).session_.in_transaction() ? "tarn*> " : "tarn> "; });
    Bind<&Editor::Enter>("tarn-enter", {"^M", "^J"});
    Bind<&Editor::Complete>("tarn-complete", {"^I"});
    Bind<&Editor::Discard>("tarn-discard", {"^C"});
    // While a line is edited, Ctrl-C is a key and not a signal.
    el_set(line, EL_SETTY, "-d", "-isig", nullptr);
  }

  // Nothing once the user leaves.
  std::optional<std::string> Read() {
    // Left to itself, it shows the prompt first, and a quick Ctrl-C or Ctrl-D is then lost.
    el_set(line_.get(), EL_PREP_TERM, 1);
    int count = 0;
    const char* text = el_gets(line_.get(), &count);
    if (text == nullptr) return std::nullopt;
    if (std::exchange(discarded_, false)) return "";
    // The rest of a longer, earlier line may follow the text.
    std::string statement(Trim(std::string_view(text, count)));
    if (!statement.empty()) {
      history(history_.get(), &event_, H_ENTER, statement.c_str());
      history(history_.get(), &event_, H_SAVE, HistoryPath().c_str());
    }
    return statement;
  }

 private:
  static Editor& Of(EditLine* line) {
    void* editor = nullptr;
    el_get(line, EL_CLIENTDATA, &editor);
    return *static_cast<Editor*>(editor);
  }

  template <unsigned char (Editor::*kAction)()>
  void Bind(const char* name, std::initializer_list<const char*> keys) {
    el_set(
        line_.get(), EL_ADDFN, name, name,
        +[](EditLine* line, int) { return (Of(line).*kAction)(); });
    for (const char* key : keys) el_set(line_.get(), EL_BIND, key, name, nullptr);
  }

  std::string_view Text() const {
    return {el_line(line_.get())->buffer, el_line(line_.get())->lastchar};
  }

  // Ends the line with the cursor below all of the text.
  unsigned char Submit() {
    const LineInfo& info = *el_line(line_.get());
    const auto below = std::count(info.cursor, info.lastchar, '\n');
    el_cursor(line_.get(), INT16_MAX);
    if (Text().empty()) el_insertstr(line_.get(), " ");
    fmt::print("{}", std::string(below + 1, '\n'));
    return CC_NEWLINE;
  }

  unsigned char Enter() {
    const std::vector<sql::Token> tokens = sql::Tokenize(Text());
    if (tokens.empty() || tokens.front().Is(".") || tokens.back().Is(";")) return Submit();
    el_insertstr(line_.get(), "\n");
    return CC_REFRESH;
  }

  unsigned char Discard() {
    discarded_ = true;
    return Submit();
  }

  std::vector<std::string> Candidates(const std::string& prefix) {
    std::vector<std::string> found;
    try {
      found = session_.Completions(Text(), prefix);
    } catch (const std::exception&) {
      return found;  // Running the statement will say what is wrong with the table.
    }
    if (!found.empty() || prefix.empty()) return found;
    for (const std::string& keyword : Split(kKeywords, ' ')) {
      if (keyword.starts_with(Upper(prefix)))
        found.push_back(prefix == Lower(prefix) ? Lower(keyword) : keyword);
    }
    return found;
  }

  unsigned char Complete() {
    const LineInfo& info = *el_line(line_.get());
    const char* start = info.cursor;
    while (start > info.buffer &&
           (IsLetter(start[-1]) || IsDigit(start[-1]) || start[-1] == '_' || start[-1] == '.'))
      --start;
    const std::string prefix(start, info.cursor);
    const std::vector<std::string> found = Candidates(prefix);
    if (found.empty()) return CC_REFRESH_BEEP;
    std::string shared = found[0];
    for (const std::string& name : found)
      shared.erase(std::ranges::mismatch(shared, name).in1, shared.end());
    if (found.size() > 1 && shared.size() <= prefix.size()) {
      fmt::println("\n{}", Join(found, "  "));
      return CC_REDISPLAY;
    }
    el_deletestr(line_.get(), static_cast<int>(prefix.size()));
    el_insertstr(line_.get(), shared.c_str());
    return CC_REFRESH;
  }

  sql::Executor& session_;
  std::unique_ptr<History, void (*)(History*)> history_{history_init(), history_end};
  std::unique_ptr<EditLine, void (*)(EditLine*)> line_{el_init("tarn", stdin, stdout, stderr),
                                                       el_end};
  HistEvent event_{};
  bool discarded_ = false;
};

}  // namespace

void RunShell(sql::Executor& session, OutputFormat format, Interrupts& interrupts) {
  // Tarn's text is UTF-8 whatever the locale says.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  // A packaged build has left behind the only folder that its terminfo library knows.
  setenv("TERMINFO_DIRS", "/etc/terminfo:/lib/terminfo:/usr/share/terminfo", 0);
  Editor editor(session);
  fmt::println("Tarn {}. Type .help for help.", TARN_VERSION);
  while (const auto text = editor.Read()) {
    if (*text == ".quit" || *text == ".exit") break;
    if (text->empty()) continue;
    if (text->starts_with('.')) {
      fmt::println("{}{}", *text == ".help" ? "" : "There is no such command.\n", kHelp);
      continue;
    }
    try {
      const Stopwatch watch;
      const auto output = MakeOutput(format);
      session.Execute({*text}, *output, interrupts.Renew());
      output->Finish();
      fmt::println("Time: {:.3f} s", watch.Seconds());
    } catch (const std::exception& failure) {
      PrintError(failure);
    }
  }
  if (session.in_transaction()) fmt::println(stderr, "The open transaction is rolled back.");
}

}  // namespace tarn::cli
