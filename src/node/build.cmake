add_layer(node rota_wire PkgConfig::hwloc)
add_program(rota-agent libexec node/agent/main.c rota_node)
add_program(rota-shepherd libexec node/shepherd/main.c rota_node)
include(node/pmi/build.cmake)
