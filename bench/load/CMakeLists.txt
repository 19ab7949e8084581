# rota-load generates load for the benchmarks. It is not installed.
add_program(rota-load bench "main.c;history.c;jobs.c;nodes.c" rota_client rota_node rota_store)
