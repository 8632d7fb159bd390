#include "tarn/catalog/postgres_connection.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include <libpq-fe.h>

#include "tarn/base/error.h"
#include "tarn/base/text.h"

namespace tarn {
namespace {

constexpr Oid kBigintOid = 20;
constexpr Oid kIntegerOid = 23;
constexpr Oid kTextOid = 25;

// PostgreSQL's text takes neither NUL nor bad UTF-8. Such a byte is stored as U+F700 plus its
// value, and so is each byte of a character that really lies in that range.
bool IsStandIn(std::string_view text) {
  return text.size() >= 3 && text[0] == '\xef' && (text[1] & 0xfc) == 0x9c;
}

// The length of the first character, or 0 if it cannot be stored as it is.
size_t StorableLength(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return lead == 0 ? 0 : 1;
  const auto length = static_cast<size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || text.size() < length || IsStandIn(text) ||
      !std::ranges::all_of(text.substr(1, length - 1), IsUtf8Continuation))
    return 0;
  uint32_t code = lead & (0x7fU >> length);
  for (const char c : text.substr(1, length - 1)) code = code << 6 | (c & 0x3fU);
  constexpr std::array<uint32_t, 3> kLeast = {0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= kLeast[length - 2] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

std::string ToStored(std::string_view text) {
  std::string stored;
  while (!text.empty()) {
    const size_t length = StorableLength(text);
    const auto byte = static_cast<uint8_t>(text[0]);
    stored += length > 0 ? std::string(text.substr(0, length))
                         : std::string{'\xef', static_cast<char>(0x9c | byte >> 6),
                                       static_cast<char>(0x80 | (byte & 0x3f))};
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return stored;
}

std::string FromStored(std::string_view stored) {
  std::string text;
  while (!stored.empty()) {
    const bool is_stand_in = IsStandIn(stored);
    text += is_stand_in ? static_cast<char>((stored[1] & 3) << 6 | (stored[2] & 0x3f)) : stored[0];
    stored.remove_prefix(is_stand_in ? 3 : 1);
  }
  return text;
}

// A bare `?` follows the highest number so far, as in SQLite. No statement has one in a literal.
std::string WithDollars(std::string_view sql) {
  std::string text;
  int highest = 0;
  for (size_t i = 0; i < sql.size(); ++i) {
    if (sql[i] != '?') {
      text += sql[i];
      continue;
    }
    const size_t first = i + 1;
    while (i + 1 < sql.size() && IsDigit(sql[i + 1])) ++i;
    const int number = ParseNumber<int>(sql.substr(first, i + 1 - first)).value_or(highest + 1);
    highest = std::max(highest, number);
    text += fmt::format("${}", number);
  }
  return text;
}

std::map<std::string, std::string> OptionsOf(const std::string& uri) {
  // libpq's own message would quote the password.
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> parsed(
      PQconninfoParse(uri.c_str(), nullptr), PQconninfoFree);
  std::map<std::string, std::string> options;
  for (const PQconninfoOption* option = parsed.get(); parsed && option->keyword != nullptr;
       ++option) {
    if (option->val != nullptr) options[option->keyword] = option->val;
  }
  // A `/` or `@` that is not escaped leaves pieces of the password in these.
  const auto has_at = [&](const char* key) {
    return options.contains(key) && options[key].contains('@');
  };
  if (!parsed || has_at("host") || has_at("port") || has_at("dbname")) {
    throw Invalid("the catalog's URI cannot be read")
        .Hint(
            "write postgres://USER@HOST:PORT/DATABASE, with options such as ?sslmode=require, and "
            "escape a password as in any URL");
  }
  return options;
}

std::string FirstLineOf(const char* message) { return Split(Trim(message), '\n')[0]; }

}  // namespace

std::string DescribePostgres(const std::string& uri) {
  auto options = OptionsOf(uri);
  return fmt::format("postgres://{}{}{}/{}", options["host"], options.contains("port") ? ":" : "",
                     options.contains("port") ? options["port"] : "", options["dbname"]);
}

bool HoldsPassword(const std::string& uri) { return OptionsOf(uri).contains("password"); }

PostgresConnection::PostgresConnection(const std::string& uri, std::string name)
    : name_(std::move(name)), handle_(nullptr, PQfinish) {
  // The URI overrides those before it. A host that has gone is noticed within half a minute.
  const std::array<std::pair<const char*, const char*>, 10> settings = {
      {{"fallback_application_name", "tarn"},
       {"connect_timeout", "10"},
       {"keepalives_idle", "10"},
       {"keepalives_interval", "5"},
       {"keepalives_count", "3"},
       {"tcp_user_timeout", "25000"},
       {"target_session_attrs", "read-write"},
       {"dbname", uri.c_str()},
       {"client_encoding", "UTF8"},
       {nullptr, nullptr}}};
  std::array<const char*, settings.size()> keys{};
  std::array<const char*, settings.size()> values{};
  for (size_t i = 0; i < settings.size(); ++i) std::tie(keys[i], values[i]) = settings[i];
  handle_.reset(PQconnectdbParams(keys.data(), values.data(), /*expand_dbname=*/1));
  if (is_broken()) {
    throw Error(ErrorKind::kUnavailable, "cannot reach the catalog {}: {}", name_,
                FirstLineOf(PQerrorMessage(handle_.get())))
        .Hint("check that PostgreSQL is up and has that database, and PGPASSWORD or ~/.pgpass");
  }
  PQsetNoticeProcessor(handle_.get(), [](void*, const char*) {}, nullptr);
}

bool PostgresConnection::is_broken() const { return PQstatus(handle_.get()) != CONNECTION_OK; }

bool PostgresConnection::is_idle() const {
  return PQtransactionStatus(handle_.get()) == PQTRANS_IDLE;
}

std::vector<Values> PostgresConnection::Run(std::string_view sql, const Values& parameters) {
  std::vector<std::string> texts(parameters.size());
  std::vector<const char*> values(parameters.size());
  std::vector<Oid> types(parameters.size());
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].is_null()) continue;
    const auto* text = std::get_if<std::string>(&parameters[i]);
    texts[i] = text != nullptr ? ToStored(*text) : std::to_string(parameters[i].as<int64_t>());
    types[i] = text != nullptr ? kTextOid : kBigintOid;
    values[i] = texts[i].c_str();
  }
  return RowsOf(PQexecParams(handle_.get(), WithDollars(sql).c_str(),
                             static_cast<int>(parameters.size()), types.data(), values.data(),
                             nullptr, nullptr, 0));
}

void PostgresConnection::RunAll(const std::string& sql) {
  RowsOf(PQexec(handle_.get(), sql.c_str()));
}

std::vector<Values> PostgresConnection::RowsOf(pg_result* owned) const {
  const std::unique_ptr<PGresult, void (*)(PGresult*)> result(owned, PQclear);
  if (const auto status = PQresultStatus(owned);
      status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK) {
    const char* field = PQresultErrorField(owned, PG_DIAG_SQLSTATE);
    const std::string_view state = field != nullptr ? field : "";
    // A value that is too long for its column or its index.
    const bool is_bad_value = state == "22001" || state == "54000";
    throw Error(is_bad_value ? ErrorKind::kInvalidInput : ErrorKind::kUnavailable,
                "cannot use the catalog {}: {}", name_, FirstLineOf(PQerrorMessage(handle_.get())));
  }
  std::vector<Values> rows(PQntuples(owned), Values(PQnfields(owned)));
  for (int row = 0; row < std::ssize(rows); ++row) {
    for (int column = 0; column < std::ssize(rows[row]); ++column) {
      if (PQgetisnull(owned, row, column) != 0) continue;
      const std::string_view text = PQgetvalue(owned, row, column);
      const Oid type = PQftype(owned, column);
      rows[row][column] = type == kBigintOid || type == kIntegerOid
                              ? Value::OrNull(ParseNumber<int64_t>(text))
                              : FromStored(text);
    }
  }
  return rows;
}

}  // namespace tarn
