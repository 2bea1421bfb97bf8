# DuckDB, from its makers' npm packages: conda-forge has the library but no header to match. The C API is stable, so
# the header may be older than the library. The program loads the library on the first SQL query, through its RUNPATH.

# Unpacks files of an npm package into `folder`, once for all build folders.
function(unpack_npm_package package sha256 folder)
  file(LOCK "${folder}.lock" GUARD FUNCTION)
  if(EXISTS "${folder}")
    return()
  endif()
  set(work "${folder}.partial")
  file(REMOVE_RECURSE "${work}")
  file(MAKE_DIRECTORY "${work}/files")
  message(STATUS "Fetching ${package}")
  execute_process(COMMAND npm pack --silent "${package}" WORKING_DIRECTORY "${work}"
    OUTPUT_VARIABLE archive OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(SHA256 "${work}/${archive}" found)
  if(NOT found STREQUAL sha256)
    message(FATAL_ERROR "${package} has the SHA-256 ${found}, but ${sha256} is pinned.")
  endif()
  list(TRANSFORM ARGN PREPEND "package/" OUTPUT_VARIABLE members)
  file(ARCHIVE_EXTRACT INPUT "${work}/${archive}" DESTINATION "${work}" PATTERNS ${members})
  list(TRANSFORM members PREPEND "${work}/")
  file(COPY ${members} DESTINATION "${work}/files")
  file(RENAME "${work}/files" "${folder}")
  file(REMOVE_RECURSE "${work}")
endfunction()

set(duckdb_version 1.5.6-r.1)
set(duckdb_header_version 1.4.4)
set(duckdb_header_sha256 5bb967dcbcd517670ba5f169f238fb9d6787e53752c60ebe24386169d76941ed)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(duckdb_platform linux-arm64)
  set(duckdb_sha256 3a45a6305b3235a781ed9de25aa795a3862acd042782d1f864e1bdb656de212b)
else()
  set(duckdb_platform linux-x64)
  set(duckdb_sha256 1b9f82478539bb9a1d1df44bd103121a12ae52142c07158dc52b97d2ec1d69ff)
endif()

set(DUCKDB_CACHE "$ENV{TOOLS}/duckdb" CACHE PATH "Where DuckDB is unpacked")
set(duckdb_library_dir "${DUCKDB_CACHE}/${duckdb_platform}-${duckdb_version}")
set(duckdb_include_dir "${DUCKDB_CACHE}/include-${duckdb_header_version}")
unpack_npm_package("@duckdb/node-bindings-${duckdb_platform}@${duckdb_version}" ${duckdb_sha256}
  "${duckdb_library_dir}" libduckdb.so LICENSE)
unpack_npm_package("duckdb@${duckdb_header_version}" ${duckdb_header_sha256}
  "${duckdb_include_dir}" src/duckdb/src/include/duckdb.h)

target_include_directories(prejoin_core SYSTEM PRIVATE "${duckdb_include_dir}")
target_link_options(prejoin_core INTERFACE "LINKER:-rpath,${duckdb_library_dir}")
# For packaging and benchmarks: the library and its licence.
file(CREATE_LINK "${duckdb_library_dir}" "${CMAKE_BINARY_DIR}/duckdb" SYMBOLIC)
