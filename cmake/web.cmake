# The browser workbench, embedded in the binary. A library of its own, so that the core compiles while Vite runs.
file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS web/src/*)
cmake_path(GET CMAKE_PREFIX_PATH PARENT_PATH web_tools)
set(web_assets ${CMAKE_BINARY_DIR}/web/assets.cpp)
add_custom_command(
  OUTPUT ${web_assets}
  COMMAND ${CMAKE_COMMAND} -E env TOOLS=${web_tools} ${PROJECT_SOURCE_DIR}/scripts/build-web ${CMAKE_BINARY_DIR}/web
  DEPENDS ${web_sources} web/index.html web/package.json web/package-lock.json web/tsconfig.json web/vite.config.js
          scripts/build-web
  COMMENT "Building the workbench"
  VERBATIM)
add_library(prejoin_web STATIC ${web_assets})
target_include_directories(prejoin_web PRIVATE src)
target_link_libraries(prejoin PRIVATE prejoin_web)
