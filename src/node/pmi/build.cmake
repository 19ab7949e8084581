# Only rota-pmix may link the PMIx library, so its sources are removed from the node layer's library.
get_target_property(node_sources rota_node SOURCES)
list(FILTER node_sources EXCLUDE REGEX "/node/pmi/pmix/[^/]*$")
set_target_properties(rota_node PROPERTIES SOURCES "${node_sources}")

option(ROTA_PMIX "Build the PMIx server, which Open MPI needs, if its library is found" ON)
if(ROTA_PMIX)
  pkg_check_modules(pmix IMPORTED_TARGET pmix>=4.1)
endif()
if(ROTA_PMIX AND pmix_FOUND)
  # PMIx's link options only force a library search path. CMake adds that path where it is needed, and
  # packages must leave it out.
  set_property(TARGET PkgConfig::pmix PROPERTY INTERFACE_LINK_OPTIONS)
  file(GLOB pmix_sources CONFIGURE_DEPENDS node/pmi/pmix/*.c)
  add_program(rota-pmix libexec "${pmix_sources}" rota_node PkgConfig::pmix Threads::Threads)
else()
  if(ROTA_PMIX)
    message(WARNING "Building without PMIx 4.1 or later, so srun cannot start Open MPI programs")
  endif()
  file(REMOVE ${CMAKE_BINARY_DIR}/libexec/rota-pmix) # An earlier build may have left it.
  set_source_files_properties(model/mpi_mode.c PROPERTIES COMPILE_DEFINITIONS ROTA_WITHOUT_PMIX)
endif()
