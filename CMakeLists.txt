cmake_minimum_required(VERSION 3.30)
project(prejoin VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
add_link_options(LINKER:--as-needed,--gc-sections)

option(PREJOIN_MIMALLOC "Allocate with mimalloc" ON)

include(cmake/libraries.cmake)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
list(REMOVE_ITEM core_sources ${cli_sources})

add_library(prejoin_core STATIC ${core_sources})
target_include_directories(prejoin_core PUBLIC src)
target_compile_definitions(prejoin_core PUBLIC PREJOIN_VERSION="${PROJECT_VERSION}")
target_link_libraries(prejoin_core PUBLIC prejoin_libraries)

if(cli_sources)
  add_executable(prejoin ${cli_sources})
  target_link_libraries(prejoin PRIVATE prejoin_core)
  if(PREJOIN_MIMALLOC)
    target_sources(prejoin PRIVATE cmake/use_mimalloc.cpp)
    target_link_libraries(prejoin PRIVATE mimalloc)
  endif()
endif()

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/unit/*.cpp tests/support/*.cpp)
add_executable(prejoin_tests EXCLUDE_FROM_ALL ${test_sources})
target_include_directories(prejoin_tests PRIVATE tests)
target_link_libraries(prejoin_tests PRIVATE prejoin_core GTest::gtest_main)

include(cmake/duckdb.cmake OPTIONAL)
include(cmake/web.cmake OPTIONAL)
include(cmake/fuzz.cmake OPTIONAL)
include(cmake/bench.cmake OPTIONAL)
include(cmake/install.cmake OPTIONAL)
