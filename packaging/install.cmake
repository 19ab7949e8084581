# The programs go in lib/rota, laid out as in a build. Every link is relative, so the prefix can be moved.
# The component "commands" puts sbatch and its kin in bin/, and is installed only when it is named.
function(install_link path target)
  install(CODE "
    set(link \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${path}\")
    get_filename_component(folder \"\${link}\" DIRECTORY)
    file(MAKE_DIRECTORY \"\${folder}\")
    file(CREATE_LINK ${target} \"\${link}\" SYMBOLIC)" ${ARGN})
endfunction()

set(when_named COMPONENT commands EXCLUDE_FROM_ALL)
install_link(bin/rota ../lib/rota/bin/rota)
foreach(command ${ROTA_COMMANDS})
  command_link_target(${command} target)
  install_link(lib/rota/bin/${command} ${target})
  install_link(bin/${command} ../lib/rota/bin/${command} ${when_named})
endforeach()

set(manual ${CMAKE_BINARY_DIR}/manual)
add_custom_target(manual COMMAND ${PROJECT_SOURCE_DIR}/scripts/manual/generate ${CMAKE_BINARY_DIR}/bin ${manual})
install(DIRECTORY ${manual}/rota/ DESTINATION share)
install(DIRECTORY ${manual}/commands/ DESTINATION share ${when_named})
install(DIRECTORY docs examples DESTINATION share/doc/rota USE_SOURCE_PERMISSIONS)

# systemd looks for a program's bare name in /usr/local/bin and /usr/bin, so one unit serves both.
install(FILES packaging/rota.service DESTINATION lib/systemd/system)

# logind too reads both /usr/local and /usr. It takes up new settings on SIGHUP, and keeps its sessions.
install(FILES packaging/logind.conf DESTINATION lib/systemd/logind.conf.d RENAME 50-rota.conf)
install(CODE [[
  if("$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}" MATCHES "^/usr(/local)?/?$" AND EXISTS /run/systemd/system)
    execute_process(COMMAND systemctl kill --kill-who=main --signal=HUP systemd-logind.service ERROR_QUIET)
  endif()]])
