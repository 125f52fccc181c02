# How source files are compiled. The aim is a short cold build, and under 20 s after one edit.
#
# Most of what a small file costs goes on templates that its neighbours use too. So the common
# headers are precompiled, and neighbouring files are compiled together as one unit. Because of
# that, no two files of a library may have a private name in common. scripts/lint checks this.

set(PASTOR_UNIT_BYTES 60000 CACHE STRING "How much source is compiled as one unit")

# Each of these holds a large third-party library, and is a unit by itself.
set(compiled_alone
    cmd/cli/command.cpp core/base/fmt.cpp core/base/loop.cpp core/base/request_reader.cpp
    core/jobs/cron.cpp tests/unit/main.cpp transport/pools/websocket.cpp)
set_source_files_properties(${compiled_alone} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                                                         SKIP_PRECOMPILE_HEADERS ON)

# Cuts a target's sources, in the order of their paths, into units of about equal cost.
function(pastor_join_sources target)
  get_target_property(sources ${target} SOURCES)
  list(REMOVE_ITEM sources ${compiled_alone})
  set(total 0)
  foreach(source IN LISTS sources)
    file(SIZE ${PROJECT_SOURCE_DIR}/${source} bytes)
    file(STRINGS ${source} conversions REGEX "^PASTOR_(JSON_|API)[A-Z_]*\\(")
    list(LENGTH conversions count)
    math(EXPR cost "${bytes} + 1300 * ${count}") # A JSON conversion is short, and slow to compile.
    math(EXPR middle "${total} + ${cost} / 2")
    math(EXPR total "${total} + ${cost}")
    list(APPEND middles ${middle})
    # toml++ is compiled anew in each unit that uses it, so those files are kept together.
    file(STRINGS ${source} uses_toml REGEX "^#include .*/toml_library")
    if(uses_toml)
      list(APPEND toml_sources ${source})
    endif()
  endforeach()
  math(EXPR units "${total} / ${PASTOR_UNIT_BYTES} + 1")
  foreach(source middle IN ZIP_LISTS sources middles)
    math(EXPR unit "${middle} * ${units} / ${total}")
    if(source IN_LIST toml_sources)
      set(unit toml)
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

# Compiles a target at an optimization level in a release build, with the headers precompiled for it.
function(pastor_optimize target level)
  if(NOT TARGET precompiled${level})
    file(CONFIGURE OUTPUT empty.cpp CONTENT "")
    add_library(precompiled${level} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cpp)
    target_compile_options(precompiled${level} PRIVATE $<$<CONFIG:Release>:${level}>)
    target_precompile_headers(precompiled${level} PRIVATE cmake/precompiled.hpp)
  endif()
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${level}>)
  target_precompile_headers(${target} REUSE_FROM precompiled${level})
endfunction()

# A library of FILES and of every source file in FOLDERS that is not under EXCEPT.
function(pastor_library name level)
  cmake_parse_arguments(ARG "" "" "FOLDERS;EXCEPT;FILES;USES" ${ARGN})
  list(TRANSFORM ARG_FOLDERS APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARG_FOLDERS})
  foreach(path IN LISTS ARG_EXCEPT)
    list(FILTER sources EXCLUDE REGEX "^${path}(/|$)")
  endforeach()
  add_library(${name} STATIC ${sources} ${ARG_FILES})
  target_link_libraries(${name} PUBLIC ${ARG_USES})
  pastor_join_sources(${name})
  pastor_optimize(${name} ${level})
endfunction()

function(pastor_program name level main)
  add_executable(${name} ${main})
  target_link_libraries(${name} PRIVATE hot ${ARGN})
  pastor_optimize(${name} ${level})
endfunction()
