# libFuzzer targets: scripts/fuzz configures them. They compile just the layers that parse input.
if(NOT PREJOIN_FUZZ)
  # Never built, but known to clang-tidy.
  file(GLOB fuzz_targets tests/fuzz/*.cpp)
  add_library(prejoin_fuzz_sources OBJECT EXCLUDE_FROM_ALL ${fuzz_targets})
  target_link_libraries(prejoin_fuzz_sources PRIVATE prejoin_core)
  return()
endif()

file(GLOB parser_sources src/base/*.cpp src/value/*.cpp src/expr/*.cpp src/rules/*.cpp src/store/files/*.cpp
  src/store/table_description.cpp)
list(FILTER parser_sources EXCLUDE REGEX "/(http_server|sqlite)\\.cpp$")
add_library(prejoin_parsers STATIC ${parser_sources} tests/fuzz/no_s3.cpp)
target_include_directories(prejoin_parsers PUBLIC src)
target_link_libraries(prejoin_parsers PUBLIC prejoin_libraries)

foreach(name IN ITEMS path expression rules item)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL tests/fuzz/${name}.cpp tests/fuzz/driver.cpp)
  target_link_libraries(fuzz_${name} PRIVATE prejoin_parsers)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
