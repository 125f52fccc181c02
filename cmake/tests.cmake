# Built only by name, so that users need neither Catch2 nor RapidCheck.
function(pastor_tests name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${name} PRIVATE runner head)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                           UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10)
endfunction()

pastor_tests(unit-tests tests/unit/*.cpp tests/fuzz/targets.cpp)
target_link_libraries(unit-tests PRIVATE rapidcheck)
target_compile_options(unit-tests PRIVATE -O0)
set_source_files_properties(tests/unit/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

pastor_tests(simulation tests/simulation/*.cpp)

pastor_tests(fuzz tests/fuzz/*.cpp)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)

if(PASTOR_SANITIZE)
  foreach(program pastor pastor-head pastor-runner pastor-connector pastor-pool)
    target_sources(${program} PRIVATE tests/fuzz/sanitizer_options.cpp)
  endforeach()
endif()
