# Built only by name, so that users need neither Catch2 nor RapidCheck.
function(pastor_tests name)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  add_executable(${name} EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${name} PRIVATE hot runner commands cli commands ${head_parts}
                        ${head_libraries})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  pastor_join_sources(${name})
endfunction()

pastor_tests(unit-tests tests/unit/*.cpp tests/fuzz/targets.cpp)
target_link_libraries(unit-tests PRIVATE cli rapidcheck)
find_package(Catch2 QUIET)
target_link_libraries(unit-tests PRIVATE $<TARGET_NAME_IF_EXISTS:Catch2::Catch2>)
target_precompile_headers(unit-tests PRIVATE tests/unit/catch.hpp cmake/precompiled.hpp)

pastor_tests(simulation tests/simulation/*.cpp)
pastor_optimize(simulation -O1)

# So that the linter has flags for what only a build of the client compiles.
add_library(posix OBJECT EXCLUDE_FROM_ALL core/base/system_posix.cpp)

pastor_tests(fuzz tests/fuzz/*.cpp)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)

if(PASTOR_SANITIZE)
  foreach(program pastor pastor-head pastor-runner pastor-connector pastor-pool)
    target_sources(${program} PRIVATE tests/fuzz/sanitizer_options.cpp)
  endforeach()
endif()
