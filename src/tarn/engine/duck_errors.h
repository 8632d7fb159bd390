// Carries errors into DuckDB and out again without losing their kind and hint.
#pragma once

#include <duckdb.hpp>

#include "tarn/base/error.h"

namespace tarn {

duckdb::Exception ToDuck(const Error& error);
Error ToError(const duckdb::ErrorData& error);

// Wraps the body of a function that DuckDB calls.
template <typename Body>
decltype(auto) ForDuck(const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    throw ToDuck(error);
  }
}

// Wraps a call into DuckDB.
template <typename Call>
decltype(auto) FromDuck(const Call& call) {
  try {
    return call();
  } catch (const duckdb::Exception& error) {
    throw ToError(duckdb::ErrorData(error));
  }
}

// Throws the error of a query result or prepared statement.
template <typename Result>
Result Checked(Result result) {
  if (result->HasError()) throw ToError(result->GetErrorObject());
  return result;
}

}  // namespace tarn
