# The dashboard's files become part of `pastor`, so that the page loads nothing from elsewhere.
find_file(JSDIFF diff/lib/index.mjs PATHS /usr/share/nodejs ${PROJECT_BINARY_DIR}/node_modules)
if(NOT JSDIFF)
  message(FATAL_ERROR "jsdiff was not found. Install Debian's node-diff, or run: "
                      "npm install --prefix ${PROJECT_BINARY_DIR} diff@5")
endif()

function(pastor_add_web_file name file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  set(PASTOR_WEB_FILES "${PASTOR_WEB_FILES}{\"/${name}\", R\"web(${text})web\"},\n" PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE web_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/web web/*)
foreach(name IN LISTS web_files)
  pastor_add_web_file(${name} web/${name})
endforeach()
pastor_add_web_file(lib/jsdiff.js ${JSDIFF})
configure_file(cmd/web/files.cpp.in cmd/web/files.cpp @ONLY)
target_sources(commands PRIVATE ${PROJECT_BINARY_DIR}/cmd/web/files.cpp)
set_source_files_properties(${PROJECT_BINARY_DIR}/cmd/web/files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
