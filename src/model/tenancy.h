/* tenancy.h: whether a node has its machine to itself. */
#pragma once

/* It is sent to agents, so the numbers never change. */
enum tenancy {
    TENANCY_DEDICATED = 0, /* The site's file names it, or it is one of the controller's local nodes. */
    TENANCY_UNKNOWN = 1,   /* It brought itself, or a pool started it. */
    TENANCY_SHARED = 2,    /* Another node of the cluster runs on the same kernel. */
};
