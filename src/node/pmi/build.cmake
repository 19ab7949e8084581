# Only rota-pmix may link the PMIx library, so its sources leave the layer.
get_target_property(node_sources rota_node SOURCES)
list(FILTER node_sources EXCLUDE REGEX "/node/pmi/pmix/[^/]*$")
set_target_properties(rota_node PROPERTIES SOURCES "${node_sources}")
