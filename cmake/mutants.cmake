# For scripts/mutate: the unit tests, linked with one folder of src/ in which one file is patched. That folder's object
# comes before the library, and so takes the place of the library's own.
file(GLOB mutations CONFIGURE_DEPENDS tests/mutations/*.patch)
foreach(mutation IN LISTS mutations)
  cmake_path(GET mutation STEM name)
  file(STRINGS ${mutation} original REGEX "^\\+\\+\\+ b/")
  string(REPLACE "+++ b" ${PROJECT_SOURCE_DIR} original ${original})
  cmake_path(GET original PARENT_PATH folder)
  file(GLOB unpatched ${folder}/*.cpp)
  list(REMOVE_ITEM unpatched ${original})

  set(patched ${PROJECT_BINARY_DIR}/mutants/${name}.cpp)
  add_custom_command(OUTPUT ${patched} DEPENDS ${mutation} ${original}
    COMMAND patch --silent --batch --reject-file=- --output=${patched} ${original} ${mutation})
  add_executable(mutant-${name} EXCLUDE_FROM_ALL ${patched} ${unpatched} $<TARGET_OBJECTS:prejoin_tests>)
  set_target_properties(mutant-${name} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF RUNTIME_OUTPUT_DIRECTORY mutants)
  target_include_directories(mutant-${name} PRIVATE $<TARGET_PROPERTY:prejoin_core,INCLUDE_DIRECTORIES>)
  target_compile_options(mutant-${name} PRIVATE -O0 -w)
  target_link_libraries(mutant-${name} PRIVATE prejoin_app GTest::gtest_main)
endforeach()
