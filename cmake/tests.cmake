# Built only by name, so that users need neither Catch2 nor RapidCheck.
function(pastor_tests name)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  add_executable(${name} EXCLUDE_FROM_ALL ${sources})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  pastor_join_sources(${name})
endfunction()

set(all_parts hot runner commands cli commands ${head_parts} ${head_libraries})

pastor_tests(unit-tests tests/unit/*.cpp tests/fuzz/*targets.cpp)
target_link_libraries(unit-tests PRIVATE ${all_parts} cli rapidcheck)
find_package(Catch2 QUIET)
target_link_libraries(unit-tests PRIVATE $<TARGET_NAME_IF_EXISTS:Catch2::Catch2>)
target_precompile_headers(unit-tests PRIVATE tests/unit/catch.hpp cmake/precompiled.hpp)

pastor_tests(simulation tests/simulation/*.cpp)
target_link_libraries(simulation PRIVATE ${all_parts})
pastor_optimize(simulation -O1)

# So that the linter has flags for what only a build of the client compiles.
add_library(posix OBJECT EXCLUDE_FROM_ALL core/base/system_posix.cpp)

pastor_tests(fuzz tests/fuzz/*.cpp)
target_link_libraries(fuzz PRIVATE hot runner connectors core_of_head ${head_libraries})
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)

if(PASTOR_SANITIZE)
  # The head is slow to build, and these are all that the targets need of it.
  target_sources(fuzz PRIVATE head/gateway/meter.cpp head/streams/mcp_filter.cpp)
  foreach(program pastor pastor-head pastor-runner pastor-connector pastor-pool)
    target_sources(${program} PRIVATE tests/fuzz/sanitizer_options.cpp)
  endforeach()
endif()
