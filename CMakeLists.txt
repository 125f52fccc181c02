cmake_minimum_required(VERSION 3.25)
project(pastor VERSION 1.0.0 LANGUAGES CXX)

option(PASTOR_WERROR "Treat warnings as errors" OFF)
option(PASTOR_SANITIZE "Build with ASan and UBSan, and with clang for libFuzzer too" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# A cross build makes only the runner.
if(NOT CMAKE_CROSSCOMPILING)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(HEAD_LIBRARIES REQUIRED libssh libxxhash sqlite3)
  find_library(SQLITECPP SQLiteCpp REQUIRED)
  find_library(DATE_TZ date-tz REQUIRED)
  find_library(CURL curl REQUIRED)
  find_library(WSLAY wslay REQUIRED)
  find_library(CRYPTO crypto REQUIRED)
  find_library(HTTP_READER libhttp_parser.a REQUIRED)
endif()
find_package(Threads REQUIRED)
find_library(UTF8PROC libutf8proc.a REQUIRED)
find_library(SECCOMP libseccomp.a REQUIRED)
find_library(CARES libcares.a REQUIRED)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                    -ffunction-sections -fdata-sections $<$<BOOL:${PASTOR_WERROR}>:-Werror>)
# GCC 12 warns falsely inside std::string and std::optional when it optimizes.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized>")
add_compile_definitions(ASIO_DISABLE_CO_AWAIT _GLIBCXX_ASSERTIONS
                        JSON_USE_IMPLICIT_CONVERSIONS=0 PASTOR_VERSION="${PROJECT_VERSION}")
add_link_options(-Wl,--gc-sections)
set(static_unless_sanitized -static)
if(PASTOR_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -O1 -g1
                      $<$<CXX_COMPILER_ID:Clang>:-fsanitize=fuzzer-no-link>)
  add_link_options(-fsanitize=address,undefined)
  set(static_unless_sanitized)
endif()
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS profiles/built_in.toml
             agents/prices.toml agents/opencode/plugin.js)
file(READ profiles/built_in.toml PASTOR_BUILT_IN_PROFILES)
file(READ agents/prices.toml PASTOR_BUILT_IN_PRICES)
file(READ agents/opencode/plugin.js PASTOR_OPENCODE_PLUGIN)
configure_file(agents/embedded.hpp.in agents/embedded.hpp @ONLY)

file(GLOB web_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/web web/*)
foreach(name IN LISTS web_files)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS web/${name})
  file(READ web/${name} text)
  string(APPEND PASTOR_WEB_FILES "{\"/${name}\", R\"web(${text})web\"},\n")
endforeach()
configure_file(cmd/web/files.hpp.in cmd/web/files.hpp @ONLY)

# How Debian built its time zone library.
set_property(SOURCE core/jobs/cron.cpp PROPERTY COMPILE_DEFINITIONS USE_OS_TZDB=1 ONLY_C_LOCALE=1)

# A library of every source file in some folders. A SMALL one is optimized for size: each keeper
# maps the runner's code, and spends its time in the kernel. A JOINED one is compiled ten files at a
# time, which takes a third as long; so no two of its files may have a private name in common.
function(pastor_library name)
  cmake_parse_arguments(ARG "SMALL;JOINED" "" "FOLDERS;USES" ${ARGN})
  list(TRANSFORM ARG_FOLDERS APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARG_FOLDERS})
  list(FILTER sources EXCLUDE REGEX "_main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARG_USES})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${ARG_JOINED} UNITY_BUILD_BATCH_SIZE 10)
  set(first_of_its_kind core)
  if(ARG_SMALL)
    target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-Os>)
    set(first_of_its_kind profiles)
  endif()
  if(name STREQUAL first_of_its_kind)
    target_precompile_headers(${name} PRIVATE <filesystem> <functional> <set> <variant> <fmt/core.h>
                                              <nlohmann/json.hpp>)
  else()
    target_precompile_headers(${name} REUSE_FROM ${first_of_its_kind})
  endif()
endfunction()

# The libraries that only some of `core` needs stay out of its interface, and the two static
# programs take from that archive just what they call.
pastor_library(core FOLDERS core USES ${UTF8PROC} ${HTTP_READER} Threads::Threads)
set_target_properties(core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(folder policy protocol routing spending store tasks)
  file(GLOB sources core/${folder}/*.cpp)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folder})
endforeach()
pastor_library(profiles SMALL JOINED FOLDERS profiles USES core)
pastor_library(agents SMALL JOINED FOLDERS agents USES profiles)
pastor_library(runner SMALL JOINED FOLDERS runner USES agents ${SECCOMP} ${CARES})
pastor_library(cli SMALL FOLDERS cmd/attach cmd/cli cmd/task USES core)
target_sources(cli PRIVATE transport/refusals.cpp)

# Static: the runner needs nothing on its machine, and the CLI starts in half the time.
add_executable(pastor-runner cmd/runner_main.cpp)
# In this order shared templates lie with the runner, and a keeper maps no page of the CLI.
target_link_libraries(pastor-runner PRIVATE runner agents profiles cli)
target_link_options(pastor-runner PRIVATE ${static_unless_sanitized} $<$<CONFIG:Release>:-s>)
if(CMAKE_CROSSCOMPILING)
  return()
endif()
pastor_library(commands SMALL FOLDERS cmd/commands cmd/web USES cli)
add_executable(pastor cmd/pastor_main.cpp)
target_link_libraries(pastor PRIVATE commands cli commands)
target_link_options(pastor PRIVATE ${static_unless_sanitized})

pastor_library(transport FOLDERS transport USES core ${HEAD_LIBRARIES_LINK_LIBRARIES})
pastor_library(connectors JOINED FOLDERS connectors USES core ${CRYPTO})
pastor_library(head JOINED FOLDERS head USES connectors agents transport core ${SQLITECPP}
               ${DATE_TZ} ${CURL} ${HEAD_LIBRARIES_LINK_LIBRARIES})
add_executable(pastor-head cmd/head_main.cpp)
add_executable(pastor-connector cmd/connector_main.cpp)
add_executable(pastor-pool cmd/pool_main.cpp)
target_link_libraries(pastor-head PRIVATE head)
target_link_libraries(pastor-connector PRIVATE connectors ${CURL})
target_link_libraries(pastor-pool PRIVATE transport ${CURL} ${WSLAY} ${CRYPTO})

include(cmake/packaging.cmake)

include(cmake/tests.cmake)
