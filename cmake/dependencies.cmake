# Finds the libraries, and names all that are missing at once.

set(missing)

# Has a CMake package. Its headers are for every target, since they share precompiled ones.
macro(pastor_find_package name target debian)
  find_package(${name} CONFIG QUIET)
  if(TARGET ${target})
    include_directories(SYSTEM $<TARGET_PROPERTY:${target},INTERFACE_INCLUDE_DIRECTORIES>)
  else()
    list(APPEND missing "${name} (${debian})")
  endif()
endmacro()

# Has a file for pkg-config, and is then PkgConfig::NAME.
macro(pastor_find_module name debian)
  if(PkgConfig_FOUND)
    pkg_check_modules(${name} QUIET IMPORTED_TARGET ${name})
  endif()
  if(${name}_FOUND)
    include_directories(SYSTEM ${${name}_INCLUDE_DIRS})
  else()
    list(APPEND missing "${name}, by pkg-config (${debian})")
  endif()
endmacro()

# The same, for the programs that are linked statically.
macro(pastor_find_archive variable name debian)
  pastor_find_module(${name} ${debian})
  find_library(${variable} ${name}.a HINTS ${${name}_LIBDIR})
  if(${name}_FOUND AND NOT ${variable})
    list(APPEND missing "${name}.a, the static library (${debian})")
  endif()
endmacro()

find_package(Threads REQUIRED)
if(CMAKE_CROSSCOMPILING)
  # scripts/package has put all that is not the same on every architecture there.
  include_directories(SYSTEM ${PASTOR_PORTABLE}/include)
  set(UTF8PROC ${PASTOR_PORTABLE}/lib/libutf8proc.a)
  set(SECCOMP ${PASTOR_PORTABLE}/lib/libseccomp.a)
  set(CARES ${PASTOR_PORTABLE}/lib/libcares.a)
  set(time_zone_definitions USE_OS_TZDB=1 ONLY_C_LOCALE=1)
  return()
endif()

find_package(PkgConfig QUIET)
pastor_find_package(fmt fmt::fmt-header-only libfmt-dev)
pastor_find_package(nlohmann_json nlohmann_json::nlohmann_json nlohmann-json3-dev)
pastor_find_package(tomlplusplus tomlplusplus::tomlplusplus libtomlplusplus-dev)
pastor_find_package(CLI11 CLI11::CLI11 libcli11-dev)
pastor_find_package(date date::date-tz libhowardhinnant-date-dev)
pastor_find_package(Boost Boost::headers libboost-dev)
# Older releases of Asio describe themselves to neither.
find_path(ASIO asio/io_context.hpp)
if(ASIO)
  include_directories(SYSTEM ${ASIO})
else()
  list(APPEND missing "Asio (libasio-dev)")
endif()

if(PASTOR_CLIENT_ONLY)
  pastor_find_module(libutf8proc libutf8proc-dev)
  set(UTF8PROC PkgConfig::libutf8proc)
else()
  pastor_find_archive(UTF8PROC libutf8proc libutf8proc-dev)
  pastor_find_archive(SECCOMP libseccomp libseccomp-dev)
  pastor_find_archive(CARES libcares libc-ares-dev)
  pastor_find_module(libssh libssh-dev)
  pastor_find_module(libxxhash libxxhash-dev)
  pastor_find_module(sqlite3 libsqlite3-dev)
  pastor_find_module(libcurl libcurl4-openssl-dev)
  pastor_find_module(libcrypto libssl-dev)
  pastor_find_package(SQLiteCpp SQLiteCpp libsqlitecpp-dev)
endif()

if(missing)
  list(JOIN missing "\n  " missing)
  message(FATAL_ERROR "pastor needs these libraries, whose Debian packages are in brackets:\n"
                      "  ${missing}\n"
                      "If they are installed elsewhere, add that prefix to CMAKE_PREFIX_PATH.")
endif()
set(time_zone_definitions $<TARGET_PROPERTY:date::date-tz,INTERFACE_COMPILE_DEFINITIONS>)
