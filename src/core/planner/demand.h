/* demand.h: a request made definite for one partition: defaults filled in, limits checked, nodes listed. */
#pragma once

#include "core/planner/inventory.h"
#include "core/policy/job_size.h"

/* All of a job that decides where it can run. Jobs of one shape stand in one queue. */
struct shape {
    const char *partition;
    struct resources resources;
    struct maybe time_limit_s, min_time_s;
    const char *reservation;
    bool avoids_trusted_hosts;
};

extern const struct record_type shape_type;

struct demand {
    const struct resources *asked;
    const struct inventory *inventory;
    const struct live_partition *partition;
    const char *partition_name; /* The name that the job used for the partition. */
    const char *reservation;
    int64_t time_limit_s;
    int64_t least_time_s; /* The limit may be cut this far. */
    struct memory_request memory;
    uint32_t cpus_per_gpu;
    bool exclusive, avoids_trusted_hosts;

    uint32_t min_nodes, max_nodes;
    uint32_t wanted_nodes; /* It takes this many if they are free, though fewer would do. */
    uint32_t tasks;        /* 0: `min_node_tasks` on however many nodes it gets. */
    uint32_t min_node_tasks, max_node_tasks;
    uint32_t loose_gpus; /* To be spread over its nodes, at least one on each. */

    host_vector required;
    /* Its other nodes all come from one of these, tried in order. */
    VECTOR(const host_set *) choices;
    uint32_t node_count;  /* How many it would get on an idle cluster. */
    struct amounts total; /* What it would get on them together. */
};

/* Refuses, with the numbers, what the partition could never run. The demand borrows from the shape and
 * the inventory's layout. `arena` is for its work. */
bool demand_work_out(struct arena *arena, struct inventory *inventory, const struct shape *shape,
                     const char *partition, struct demand *demand, struct error *err);
struct job_size demand_size(const struct demand *demand);
/* Whether the job's lists and constraints leave it this host. */
bool demand_allows(const struct demand *demand, const struct host *host);
