add_layer(cli rota_client PkgConfig::jansson)
add_program(rota bin cli/main.c rota_cli)

# Every other row of the table of commands becomes a link to rota.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cli/main.c)
file(STRINGS cli/main.c rows REGEX "^    { \"[a-z]+\", ")
foreach(row ${rows})
  string(REGEX MATCH "[a-z]+" command "${row}")
  if(NOT command STREQUAL rota)
    add_custom_command(TARGET rota POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink rota
      ${CMAKE_BINARY_DIR}/bin/${command})
    list(APPEND commands ${command})
  endif()
endforeach()
set(ROTA_COMMANDS ${commands} PARENT_SCOPE)

# Loading its two small libraries is a tenth of what a submission costs, so the client carries copies of them.
option(ROTA_STATIC_CLIENT "Link protobuf-c and Jansson into the client, where their archives allow it" ON)
if(ROTA_STATIC_CLIENT)
  # Whole, so that they can come before the shared ones, which --as-needed then drops.
  set(archives -Wl,--whole-archive ${libprotobuf-c_LIBDIR}/libprotobuf-c.a ${jansson_LIBDIR}/libjansson.a
      -Wl,--no-whole-archive)
  # Some systems ship no archives, or ones that a position-independent program cannot use.
  set(CMAKE_REQUIRED_LINK_OPTIONS -pie ${archives})
  set(CMAKE_REQUIRED_FLAGS -fPIE)
  check_c_source_compiles("int main(void) { return 0; }" HAS_CLIENT_ARCHIVES)
  unset(CMAKE_REQUIRED_LINK_OPTIONS)
  unset(CMAKE_REQUIRED_FLAGS)
  if(HAS_CLIENT_ARCHIVES)
    target_link_options(rota PRIVATE ${archives})
  endif()
endif()
