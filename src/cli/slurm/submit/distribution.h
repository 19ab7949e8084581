/* distribution.h: reads the value of --distribution, which is NODES[:SOCKETS[:CORES]][,pack|,nopack]. */
#pragma once

#include "model/binding.h"
#include "model/job.h"

struct task_distribution {
    enum distribution nodes;
    uint32_t plane_size;
    enum cpu_distribution sockets, cores;
    bool packs;
    /* The value as SLURM_DISTRIBUTION shows it: in lower case, with each "*" spelled out, and without a
     * plane's size. It is NULL if no distribution was given. */
    const char *name;
};

/* `plane_size` is the size for a "plane" that has none of its own, and may be NULL. */
bool distribution_parse(struct arena *arena, const char *text, const char *plane_size,
                        struct task_distribution *distribution);
