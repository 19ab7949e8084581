#include "model/network.h"

RECORD_TYPE(network_switch, FIELD(network_switch, name), FIELD(network_switch, level),
            FIELD(network_switch, nodes), FIELD(network_switch, children), FIELD(network_switch, link_speed),
            FIELD(network_switch, block_size));
RECORD_TYPE(network, FIELD(network, kind), FIELD_VECTOR_OF(network, switches, network_switch),
            FIELD(network, is_optional), FIELD(network, max_wait_s));

const char *network_plugin_name(enum network_kind kind)
{
    static const char *const names[] = { [NETWORK_FLAT] = "topology/default",
                                         [NETWORK_TREE] = "topology/tree",
                                         [NETWORK_BLOCKS] = "topology/block" };
    return names[kind];
}
