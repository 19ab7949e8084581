add_executable(rota-samples samples.c)
target_compile_options(rota-samples PRIVATE ${ROTA_WARNINGS})
target_link_libraries(rota-samples PRIVATE rota_wire)
