target_link_libraries(rota_client PUBLIC PkgConfig::jansson)
target_link_libraries(rota_cli PUBLIC rota_core)
target_include_directories(rota_cli SYSTEM PRIVATE ${ncursesw_INCLUDE_DIRS})

# A program of its own, so that no other command loads ncurses.
add_program(rota-top libexec cli/rota/diagnosis/top/main.c rota_cli PkgConfig::ncursesw)
add_program(rota-log-reader libexec node/log_reader/main.c rota_node)
