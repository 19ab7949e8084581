add_layer(sim rota_core rota_client PkgConfig::jansson)
add_program(rota-sim libexec sim/main.c rota_sim)
