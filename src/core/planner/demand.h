/* demand.h: turns a job's request into a demand for one partition. A demand has the defaults filled in, the
 * limits checked, and the suitable nodes listed. */
#pragma once

#include "core/planner/inventory.h"
#include "model/job_size.h"

/* A shape is everything about a job that decides where the job can run. One user's jobs of one shape share a
 * queue. */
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
    int64_t shortest_time_s; /* The time limit may be cut down to this. */
    struct memory_request memory;
    uint32_t cpus_per_gpu;
    bool exclusive, avoids_trusted_hosts;
    /* The job asks for GPU memory, and no GPU of the partition has a known size. Any of them is then taken to
     * be large enough. */
    bool takes_unsized_gpus;

    uint32_t min_nodes, max_nodes;
    uint32_t wanted_nodes; /* The job takes this many nodes if they are free, though fewer would do. */
    uint32_t tasks;        /* 0 means that the job has `min_node_tasks` on each node that it gets. */
    uint32_t min_node_tasks, max_node_tasks;
    /* GPUs that are asked for the whole job. They are spread over its nodes, at least one on each. */
    uint32_t loose_gpus;

    /* The job must have all of these nodes. */
    host_vector required;
    /* The job's other nodes must all come from one of these sets, which are tried in order. */
    VECTOR(const host_set *) choices;
    uint32_t node_count;        /* How many nodes the job would get on an idle cluster. */
    struct amounts total;       /* What the job would get on those nodes together. */
    uint64_t share_thousandths; /* The total of its shares of GPUs on those nodes. */
    gres_vector gpu_kinds;      /* The kinds of GPU that the job could get. */
    struct maybe billing_thousandths;
};

/* Works out the shape's demand in the partition. If the partition could never run the shape, returns false,
 * and `err` gives the numbers. The demand borrows from the shape and from the inventory's layout. `arena`
 * holds only temporary data. */
bool demand_work_out(struct arena *arena, struct inventory *inventory, const struct shape *shape,
                     const char *partition, struct demand *demand, struct error *err);
struct job_size demand_size(const struct demand *demand);
struct placement;
/* Returns the size that the job would have on nodes that are free now. */
struct job_size demand_size_as_placed(const struct demand *demand, const struct placement *placement);
/* Does the same, and also names the nodes and counts each kind of GPU, which takes longer. */
struct job_size demand_size_in_detail(struct arena *arena, const struct demand *demand,
                                      const struct placement *placement);
/* Returns whether the job's node lists and constraints allow this host. */
bool demand_allows(const struct demand *demand, const struct host *host);
