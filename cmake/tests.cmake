# Built only by name, so that users need neither Catch2 nor RapidCheck.
function(pastor_tests name)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  add_executable(${name} EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${name} PRIVATE hot runner head commands cli commands)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  pastor_join_sources(${name})
endfunction()

pastor_tests(unit-tests tests/unit/*.cpp tests/fuzz/targets.cpp)
target_link_libraries(unit-tests PRIVATE cli rapidcheck)
target_precompile_headers(unit-tests PRIVATE <catch2/catch.hpp> cmake/precompiled.hpp)

pastor_tests(simulation tests/simulation/*.cpp)
pastor_optimize(simulation -O1)

pastor_tests(fuzz tests/fuzz/*.cpp)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)

if(PASTOR_SANITIZE)
  foreach(program pastor pastor-head pastor-runner pastor-connector pastor-pool)
    target_sources(${program} PRIVATE tests/fuzz/sanitizer_options.cpp)
  endforeach()
endif()
