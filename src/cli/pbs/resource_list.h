/* resource_list.h: parses the resource list (-l) of PBS or Torque into numbers, the job's "shape". */
#pragma once

#include "cli/qsub/cluster_cache.h"

/* A chunk is a part of a job that lies on one host. A count of 0 means that the count was not given. */
struct chunk {
    uint32_t cpus, gpus, ranks, threads;
    uint64_t memory_bytes;
    string_vector hosts;
    string_vector others; /* The resources that a site may define, as NAME=VALUE. */
};

struct pbs_resources {
    uint32_t chunk_count; /* The number of chunks in select= or nodes=. */
    struct chunk chunk;   /* The largest chunk, which stands for all of them. */
    bool uneven;          /* Some chunks were smaller than the largest. */
    bool by_nodes;        /* Torque's nodes= was used, so each chunk has a node of its own. */

    struct chunk whole; /* What was asked of the job as a whole. */
    uint32_t processes;
    uint32_t cpus_per_node; /* A ppn that was written outside nodes=. The chunk includes it. */
    uint64_t process_memory_bytes, virtual_memory_bytes, file_bytes;
    struct maybe wall_s, cpu_s;
    const char *wall_in_minutes; /* The walltime as it was written, if it had the form minutes:seconds. */
    bool scatter, pack, exclusive;
    const char *partition, *qos; /* These two are Moab's. */
    bool in_submit_dir;
    string_vector ignored; /* The names of the resources that have no effect. */
};

/* Whether this is the name of a resource that PBS knows on every cluster. */
bool pbs_shape_knows(const char *name);
/* Adds each NAME=VALUE of `settings` to `shape`, which must start zeroed. The cluster is asked only about
 * names that PBS does not know. */
bool pbs_shape_read(struct cluster_cache *cache, const string_vector *settings, struct pbs_resources *shape,
                    struct error *err);
