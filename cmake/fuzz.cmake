# libFuzzer targets: scripts/fuzz configures them. They compile just the layers that parse input.
if(NOT PREJOIN_FUZZ)
  # Never built, but known to clang-tidy.
  file(GLOB fuzz_targets tests/fuzz/*.cpp)
  add_library(prejoin_fuzz_sources OBJECT EXCLUDE_FROM_ALL ${fuzz_targets})
  target_link_libraries(prejoin_fuzz_sources PRIVATE prejoin_core)
  return()
endif()

file(GLOB parser_sources src/base/*.cpp src/value/*.cpp src/expr/*.cpp src/expr/emit/*.cpp src/rules/*.cpp
  src/cost/*.cpp src/store/*.cpp src/store/files/*.cpp src/store/dynamodb/stream_records.cpp src/access/*.cpp
  src/sql/tokens.cpp src/advise/discover/*.cpp)
list(FILTER parser_sources EXCLUDE REGEX "/(http_server|sqlite)\\.cpp$")
add_library(prejoin_parsers STATIC ${parser_sources} tests/fuzz/no_s3.cpp)
target_include_directories(prejoin_parsers PUBLIC src)
target_link_libraries(prejoin_parsers PUBLIC prejoin_libraries)

file(GLOB seed_files tests/fuzz/seeds/*.txt)
foreach(seeds IN LISTS seed_files)
  cmake_path(GET seeds STEM name)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL tests/fuzz/${name}.cpp tests/fuzz/driver.cpp)
  target_link_libraries(fuzz_${name} PRIVATE prejoin_parsers)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
