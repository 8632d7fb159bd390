#include "tarn/cli/remote_session.h"

#include <set>

#include "tarn/base/text.h"
#include "tarn/server/errors.h"

namespace tarn::cli {

RemoteSession::RemoteSession(RemoteApi& api)
    : api_(api), id_(api.Call("POST", "/sql/sessions").at("Id")) {}

RemoteSession::~RemoteSession() {
  try {
    api_.Call("DELETE", "/sql/sessions/" + id_);
  } catch (const std::exception&) {
    return;  // The server ends it once it has been idle.
  }
}

void RemoteSession::Execute(const sql::Script& script, sql::ResultSink& sink,
                            const std::stop_token& stop) {
  const std::string query = NewUuid();
  // Cancelling, unlike hanging up, lets the server say how the statement ended.
  const std::stop_callback cancel(stop, [api = api_, &query]() mutable {
    try {
      api.Call("DELETE", "/sql/queries/" + query);
    } catch (const std::exception&) {
      return;  // It has ended by itself.
    }
  });
  ThrowIfStopped(stop);
  Json last;
  const auto take_line = [&](const Json& line) {
    if (line.is_array()) {
      std::vector<sql::Cell> cells;
      for (const Json& cell : line)
        cells.push_back(cell.is_null() ? sql::Cell() : cell.get<std::string>());
      sink.Row(cells);
    } else if (line.contains("Columns")) {
      std::vector<sql::ResultColumn> columns;
      for (const Json& column : line["Columns"])
        columns.push_back({column.at("Name"), column.at("IsNumber"), column.at("Type")});
      sink.Begin(columns);
    } else if (line.contains("End")) {
      sink.End();
    } else {
      last = line;
    }
  };
  api_.Send("POST", "/sql",
            {{"Sql", script.text},
             {"FirstLine", script.first_line},
             {"Session", id_},
             {"QueryId", query},
             {"Cells", sink.wants_json() ? "json-text" : "text"}},
            {}, take_line);
  if (last.is_null()) throw Error(ErrorKind::kUnavailable, "the server's answer was cut short");
  in_transaction_ = last.at("InTransaction");
  if (last.contains("Error")) throw server::ParseError(last["Error"]);
}

std::vector<std::string> RemoteSession::Completions(std::string_view text,
                                                    std::string_view prefix) {
  const auto rows = [&](const std::string& statement) {
    return api_.Call("POST", "/sql", {{"Sql", statement}}).at("Rows");
  };
  const std::string qualifier(prefix.substr(0, prefix.rfind('.') + 1));
  std::set<std::string> names;
  for (const Json& row : rows("SHOW TABLES")) {
    const TableName table{row.at(0), row.at(1)};
    const bool is_in_namespace = EqualsIgnoreCase(qualifier, table.space + ".");
    names.insert(is_in_namespace ? table.ToString() : table.space + ".");
    if (is_in_namespace || !Lower(text).contains(Lower(table.ToString()))) continue;
    for (const Json& column : rows(fmt::format("SHOW COLUMNS FROM {}.{}", Quote(table.space, '"'),
                                               Quote(table.name, '"'))))
      names.insert(qualifier + column.at(0).get<std::string>());
  }
  std::erase_if(names,
                [&](const std::string& name) { return !Lower(name).starts_with(Lower(prefix)); });
  return {names.begin(), names.end()};
}

}  // namespace tarn::cli
