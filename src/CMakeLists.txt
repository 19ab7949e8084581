# A layer is every source in its folder but the programs' main files.
function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(rota_${name} STATIC ${sources})
  target_include_directories(rota_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_options(rota_${name} PRIVATE ${ROTA_WARNINGS})
  target_link_libraries(rota_${name} PUBLIC ${ARGN})
endfunction()

function(add_program name folder main)
  add_executable(${name} ${main})
  target_compile_options(${name} PRIVATE ${ROTA_WARNINGS})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/${folder})
  install(TARGETS ${name} DESTINATION lib/rota/${folder})
endfunction()

find_program(PROTOC protoc-c REQUIRED)
file(GLOB protos CONFIGURE_DEPENDS wire/schema/*.proto)
foreach(proto ${protos})
  get_filename_component(stem ${proto} NAME_WE)
  list(APPEND schema_sources ${stem}.pb-c.c ${stem}.pb-c.h)
endforeach()
add_custom_command(OUTPUT ${schema_sources} DEPENDS ${protos}
  COMMAND ${PROTOC} --proto_path=${CMAKE_CURRENT_SOURCE_DIR}/wire/schema --c_out=. ${protos})
add_library(rota_schema STATIC ${schema_sources})
target_include_directories(rota_schema SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(rota_schema PUBLIC PkgConfig::libprotobuf-c)

add_layer(base)
add_layer(os rota_base)
add_layer(model rota_base)
add_layer(core rota_model m)
add_layer(wire rota_model rota_os rota_schema PkgConfig::libevent_core)
add_layer(tls rota_wire PkgConfig::libevent_openssl PkgConfig::libssl PkgConfig::libcrypto)

include(node/build.cmake)

add_layer(store rota_wire PkgConfig::sqlite3)
add_layer(controller rota_core rota_store rota_tls Threads::Threads)
add_program(rota-controller libexec controller/main.c rota_controller)

add_layer(client rota_wire)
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
