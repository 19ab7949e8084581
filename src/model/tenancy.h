/* tenancy.h: says whether a node has its machine to itself. */
#pragma once

/* These values are sent to agents, so their numbers must never change. */
enum tenancy {
    /* The configuration names the node, or the node is one of the controller's local nodes. */
    TENANCY_DEDICATED = 0,
    TENANCY_UNKNOWN = 1, /* The node joined by itself, or a pool started it. */
    TENANCY_SHARED = 2,  /* Another node of the cluster runs on the same kernel. */
};
