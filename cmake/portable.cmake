# The tarball's programs: the same objects, linked with static libraries and against glibc 2.31.
# glibc itself stays shared, or a system's own ways to look up names would not work.

set(archives curl ssh SQLiteCpp sqlite3 date-tz xxhash ssl crypto z)
list(TRANSFORM archives REPLACE .+ "${PASTOR_PORTABLE}/lib/lib\\0.a")
set(old ${PASTOR_PORTABLE}/glibc)
set(old_libraries ${old}/usr/lib/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)

function(pastor_portable_program name main)
  set(target ${name}-portable)
  pastor_program(${target} -O1 ${main} old_glibc ${ARGN} ${archives} -lpthread -ldl)
  
  target_link_options(${target} PRIVATE --sysroot=${old} -B${old_libraries} -L${old_libraries}
                      -static-libstdc++ -static-libgcc -s)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/portable-bin)
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  add_dependencies(portable ${target})
endfunction()

add_custom_target(portable DEPENDS pastor pastor-runner)
pastor_portable_program(pastor-head cmd/head_main.cpp ${head_parts})
pastor_portable_program(pastor-connector cmd/connector_main.cpp connectors)
pastor_portable_program(pastor-pool cmd/pool_main.cpp pools transport)
