/* network.h: defines how the nodes are connected, as topology.conf describes it. */
#pragma once

#include "base/record.h"

enum network_kind {
    NETWORK_FLAT = 0, /* Nothing is known, so all nodes count as equally close. */
    NETWORK_TREE = 1,
    NETWORK_BLOCKS = 2,
};

/* A block counts as a leaf switch, and a group of neighbouring blocks counts as a switch above those. */
struct network_switch {
    const char *name;
    uint32_t level;       /* A leaf has 0. Any other switch is one level above its highest child. */
    const char *nodes;    /* A host list of all the nodes below the switch. */
    const char *children; /* A host list of switches, or NULL for a leaf. */
    uint32_t link_speed;  /* This is only shown. */
    uint32_t block_size;  /* The planned number of nodes, or 0 in a tree. */
};

struct network {
    enum network_kind kind;
    VECTOR(struct network_switch) switches;
    bool is_optional;    /* With TopoOptional, only jobs that give --switches follow the network. */
    uint32_t max_wait_s; /* The longest that a job waits for --switches. */
};

extern const struct record_type network_switch_type, network_type;

const char *network_plugin_name(enum network_kind kind); /* Returns a name such as "topology/tree". */
