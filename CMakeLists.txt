cmake_minimum_required(VERSION 3.25)
project(pastor VERSION 1.1.0 LANGUAGES C CXX)

option(PASTOR_WERROR "Treat warnings as errors" OFF)
option(PASTOR_SANITIZE "Build with ASan and UBSan, and with clang for libFuzzer too" OFF)

option(PASTOR_CLIENT_ONLY "Build only pastor, for a head elsewhere, with only POSIX" OFF)
set(PASTOR_PORTABLE "" CACHE PATH "What scripts/portable-libraries made, for the target portable")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_CXX_FLAGS_RELEASE -DNDEBUG)

include(cmake/dependencies.cmake)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                    -ffunction-sections -fdata-sections $<$<BOOL:${PASTOR_WERROR}>:-Werror>)
# GCC 12 warns falsely inside std::string and std::optional when it optimizes, and takes a source
# file that is compiled together with others for a header.
add_compile_options(
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized;-Wno-subobject-linkage>")
# GCC saves time by not collecting its garbage before it holds 1 GiB.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1048576>)
add_compile_definitions(ASIO_DISABLE_CO_AWAIT BOOST_ASIO_DISABLE_CO_AWAIT _GLIBCXX_ASSERTIONS
                        JSON_USE_IMPLICIT_CONVERSIONS=0 PASTOR_VERSION="${PROJECT_VERSION}")
add_link_options($<IF:$<PLATFORM_ID:Darwin>,-Wl$<COMMA>-dead_strip,-Wl$<COMMA>--gc-sections>)
set(static_unless_sanitized -static)
if(PASTOR_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -O1 -g1
                      $<$<CXX_COMPILER_ID:Clang>:-fsanitize=fuzzer-no-link>)
  add_link_options(-fsanitize=address,undefined)
  set(static_unless_sanitized)
endif()
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS profiles/built_in.toml
             agents/prices.toml agents/opencode/plugin.js cmd/commands/skill.md)
file(READ profiles/built_in.toml PASTOR_BUILT_IN_PROFILES)
file(READ agents/prices.toml PASTOR_BUILT_IN_PRICES)
file(READ agents/opencode/plugin.js PASTOR_OPENCODE_PLUGIN)
configure_file(agents/embedded.hpp.in agents/embedded.hpp @ONLY)
file(READ cmd/commands/skill.md PASTOR_SKILL)
configure_file(cmd/commands/skill_text.hpp.in cmd/commands/skill_text.hpp @ONLY)

set_property(SOURCE core/jobs/cron.cpp PROPERTY COMPILE_DEFINITIONS ${time_zone_definitions})

include(cmake/libraries.cmake)

# The head spends its time in SQLite, in the kernel, and in the files of `hot`, which pass over
# every byte. Only those are worth -O2, which compiles half as fast as -O1. They are linked first,
# so that their copies of shared templates are the ones kept. Each keeper maps the runner's code, so
# that is optimized for size.
set(hot_sources core/base/json.cpp core/base/lines.cpp core/base/redact.cpp core/base/text.cpp)
add_library(hot OBJECT ${hot_sources})
target_compile_options(hot PRIVATE $<$<CONFIG:Release>:-O2>)
pastor_join_sources(hot)

set(folders_of_head core/forge core/jobs core/routing core/store)
set(for_other_systems .*_posix.cpp)
if(PASTOR_CLIENT_ONLY)
  set(for_other_systems .*_linux.cpp)
  add_compile_definitions(ASIO_DISABLE_EPOLL ASIO_DISABLE_EVENTFD ASIO_DISABLE_TIMERFD)
endif()
pastor_library(core -O1 FOLDERS core EXCEPT ${folders_of_head} ${hot_sources} ${for_other_systems}
               FILES transport/refusals.cpp USES ${UTF8PROC} Threads::Threads)
pastor_library(cli -Os FOLDERS cmd/attach cmd/cli cmd/task USES core)
pastor_library(commands -Os FOLDERS cmd/commands cmd/web USES cli)
include(cmake/dashboard.cmake)
if(PASTOR_CLIENT_ONLY)
  include(cmake/client.cmake)
  return()
endif()

pastor_library(agents -Os FOLDERS agents profiles USES core)
pastor_library(runner -Os FOLDERS runner USES agents ${SECCOMP} ${CARES})

# Static: the runner needs nothing on its machine, and the CLI starts in half the time. By their
# names, the functions that a keeper never calls lie together, and it maps none of their pages.
pastor_program(pastor-runner -Os cmd/runner_main.cpp runner agents cli)
target_link_options(pastor-runner PRIVATE ${static_unless_sanitized} $<$<CONFIG:Release>:-s>
                    LINKER:--sort-section=name)

pastor_library(core_of_head -O1 FOLDERS ${folders_of_head} USES core)
# The API's replies hold types of core/jobs, so `core` is named on both sides of that.
pastor_program(pastor -Os cmd/pastor_main.cpp commands cli commands core core_of_head core)
target_link_options(pastor PRIVATE ${static_unless_sanitized})

pastor_library(transport -O1 FOLDERS transport EXCEPT transport/pools transport/refusals.cpp
                              USES core)
pastor_library(pools -O1 FOLDERS transport/pools USES transport)
pastor_library(connectors -O1 FOLDERS connectors USES core_of_head)
pastor_library(head -O1 FOLDERS head USES connectors agents pools core_of_head)
# Each program names the outside libraries after these, since the tarball's has other ones.
set(head_parts head connectors agents pools transport core_of_head)
add_library(old_glibc OBJECT EXCLUDE_FROM_ALL cmd/old_glibc.cpp)
if(PASTOR_PORTABLE)
  include(cmake/portable.cmake)
endif()
if(CMAKE_CROSSCOMPILING)
  return()
endif()

set(web_libraries PkgConfig::libcurl PkgConfig::libcrypto)
set(head_libraries SQLiteCpp PkgConfig::sqlite3 date::date-tz PkgConfig::libssh PkgConfig::libxxhash
                   ${web_libraries})
pastor_program(pastor-head -O1 cmd/head_main.cpp ${head_parts} ${head_libraries})
pastor_program(pastor-connector -O1 cmd/connector_main.cpp connectors ${web_libraries})
pastor_program(pastor-pool -O1 cmd/pool_main.cpp pools transport ${head_libraries})

include(cmake/packaging.cmake)

include(cmake/tests.cmake)
