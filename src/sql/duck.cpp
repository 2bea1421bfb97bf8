#include "sql/duck.h"

#include <dlfcn.h>

#include "base/error.h"

namespace prejoin::sql {
namespace {

void* found_in_library(void* address) {
  if (address != nullptr) return address;
  throw Error(ErrorCode::unavailable, std::string("Cannot load DuckDB: ") + dlerror(),
              "Install prejoin again: libduckdb.so belongs with the program's other libraries.");
}

Api load_duck_api() {
  void* library = found_in_library(dlopen("libduckdb.so", RTLD_LAZY | RTLD_LOCAL));
  Api api{};
#define PREJOIN_DUCKDB_LOAD(name) \
  api.name = reinterpret_cast<decltype(api.name)>(found_in_library(dlsym(library, "duckdb_" #name)));
  PREJOIN_DUCKDB_FUNCTIONS(PREJOIN_DUCKDB_LOAD)
#undef PREJOIN_DUCKDB_LOAD
  return api;
}

}  // namespace

const Api& duck() {
  static const Api api = load_duck_api();
  return api;
}

std::string take_duck_string(char* text) {
  std::string copy = text == nullptr ? "" : text;
  duck().free(text);
  return copy;
}

}  // namespace prejoin::sql
