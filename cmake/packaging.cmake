# The programs lie side by side in lib/pastor, and of them only `pastor` is linked onto the PATH.
install(TARGETS pastor pastor-head pastor-runner pastor-connector pastor-pool
        DESTINATION lib/pastor)
install(PROGRAMS scripts/pastor-vm-image DESTINATION bin)
install(PROGRAMS ${PASTOR_OTHER_RUNNERS} DESTINATION lib/pastor)

set(extras ${PROJECT_BINARY_DIR}/extras)
set(cli $<TARGET_FILE:pastor>)
add_custom_command(
  OUTPUT ${extras}/bin/pastor
  DEPENDS pastor pastor-head
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${extras}
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/write-extras ${cli} ${extras}
  VERBATIM)
add_custom_target(extras ALL DEPENDS ${extras}/bin/pastor)
install(DIRECTORY ${extras}/bin ${extras}/share DESTINATION .)
install(FILES README.md DESTINATION share/doc/pastor)
install(DIRECTORY docs examples DESTINATION share/doc/pastor USE_SOURCE_PERMISSIONS)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "runs coding agents on flocks of machines over SSH")
set(CPACK_PACKAGE_DESCRIPTION "A head routes each task to a machine and runs it under allow and deny lists.")
set(CPACK_PACKAGE_CONTACT "The pastor project")

set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "openssh-client, git, ca-certificates, publicsuffix, tzdata")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "bubblewrap")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libsecret-tools, podman, qemu-system-x86, mmdebstrap, fakeroot")
include(CPack)
