// Calling the API from a command, and printing what it replies.
#pragma once

#include "tarn/cli/commands.h"

namespace tarn::cli {

// Ctrl-C stops the work.
Json CallApi(const Environment& env, const std::string& method, const std::string& path,
             const Json& body = nullptr, IfMissing if_missing = IfMissing::kFail);

// Posts what may create the warehouse. Where there is none, `trial` is posted to `trial_path`
// first, so that a mistake leaves none behind.
Json CreateByApi(const Environment& env, const std::string& path, const Json& body,
                 const std::string& trial_path, const Json& trial);

std::string DatasetPath(const TableName& table);

// With --json, prints the reply with keys like `files_in` for `FilesIn`, and returns true.
bool PrintedAsJson(const Environment& env, const Json& reply);

using Document = nlohmann::ordered_json;

inline void Print(const Document& document) {
  fmt::println("{}", document.dump(-1, ' ', false, Document::error_handler_t::replace));
}

std::string FormatDollars(double dollars);

}  // namespace tarn::cli
