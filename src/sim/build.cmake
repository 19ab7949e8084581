add_layer(sim rota_core rota_client PkgConfig::jansson PkgConfig::zlib)
add_program(rota-sim libexec sim/main.c rota_sim)

add_program(planner-bench bench ../bench/planner.c rota_core)
set_target_properties(planner-bench PROPERTIES EXCLUDE_FROM_ALL ON)
