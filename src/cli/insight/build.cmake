pkg_check_modules(ncursesw REQUIRED IMPORTED_TARGET ncursesw)
target_link_libraries(rota_client PUBLIC PkgConfig::jansson)
target_link_libraries(rota_cli PUBLIC rota_core)
target_include_directories(rota_cli SYSTEM PRIVATE ${ncursesw_INCLUDE_DIRS})

add_program(rota-log-reader libexec node/inquiry/main.c rota_node)
