add_layer(drmaa rota_cli)

# The layer's files are all linked, because nothing inside the library calls the standard's functions.
add_library(drmaa SHARED drmaa/main.c)
target_compile_options(drmaa PRIVATE ${ROTA_WARNINGS})
target_link_libraries(drmaa PRIVATE -Wl,--whole-archive rota_drmaa -Wl,--no-whole-archive)
# The library is never unloaded, because its thread may still be running.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/drmaa/exports.map)
target_link_options(drmaa PRIVATE -Wl,--version-script=${exports},-z,nodelete)
set_target_properties(drmaa PROPERTIES SOVERSION 1 LINK_DEPENDS ${exports}
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
configure_file(drmaa/drmaa.h ${CMAKE_BINARY_DIR}/include/drmaa.h COPYONLY)

# Both stay in rota's own tree, so that they can be installed beside another scheduler's DRMAA.
install(TARGETS drmaa DESTINATION lib/rota/lib)
install(FILES drmaa/drmaa.h DESTINATION lib/rota/include)
