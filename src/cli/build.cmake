add_layer(cli rota_client PkgConfig::jansson)
add_program(rota bin cli/main.c rota_cli)
# A program of its own, so that no other command loads libevent.
add_program(rota-forward libexec cli/rota/access/forward/main.c rota_cli)

# The commands that scripts run most often are also programs of their own, which start faster.
set(clients rota)
foreach(command sbatch squeue srun)
  add_program(rota-${command} libexec cli/single/main.c rota_cli)
  target_compile_definitions(rota-${command} PRIVATE COMMAND_NAME="${command}" COMMAND_MAIN=${command}_main)
  add_dependencies(rota rota-${command})
  list(APPEND clients rota-${command})
endforeach()

function(command_link_target command result)
  if(TARGET rota-${command})
    set(${result} ../libexec/rota-${command} PARENT_SCOPE)
  else()
    set(${result} rota PARENT_SCOPE)
  endif()
endfunction()

# Each command in main.c's table, except rota itself, becomes a symbolic link in bin/.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cli/main.c)
file(STRINGS cli/main.c rows REGEX "^    { \"[a-z]+\", ")
foreach(row ${rows})
  string(REGEX MATCH "[a-z]+" command "${row}")
  if(NOT command STREQUAL rota)
    command_link_target(${command} target)
    add_custom_command(TARGET rota POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink ${target}
      ${CMAKE_BINARY_DIR}/bin/${command})
    list(APPEND commands ${command})
  endif()
endforeach()
set(ROTA_COMMANDS ${commands} PARENT_SCOPE)

# Loading a shared library slows every submission, so the client links Jansson statically.
option(ROTA_STATIC_CLIENT "Link Jansson into the client, where its archive allows it" ON)
if(ROTA_STATIC_CLIENT)
  # The archive is linked whole, so that it can come before the shared library. --as-needed then drops the shared
  # library.
  set(archives -Wl,--whole-archive ${jansson_LIBDIR}/libjansson.a -Wl,--no-whole-archive)
  # Some systems ship no archives, or archives that a position-independent program cannot use.
  set(CMAKE_REQUIRED_LINK_OPTIONS -pie ${archives})
  set(CMAKE_REQUIRED_FLAGS -fPIE)
  check_c_source_compiles("int main(void) { return 0; }" HAS_CLIENT_ARCHIVES)
  unset(CMAKE_REQUIRED_LINK_OPTIONS)
  unset(CMAKE_REQUIRED_FLAGS)
  if(HAS_CLIENT_ARCHIVES)
    set_property(TARGET ${clients} APPEND PROPERTY LINK_OPTIONS ${archives})
    # The client then loads only glibc, and would lose time looking for it in other folders.
    set_target_properties(${clients} PROPERTIES INSTALL_RPATH "")
  endif()
endif()
