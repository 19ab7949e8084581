/* host.h: one node, and how much of it is taken, now and later. */
#pragma once

#include "base/list.h"
#include "core/planner/timeline.h"
#include "model/config/config.h"
#include "model/job.h"

/* The resource that is a fraction of a GPU. */
#define SHARD "shard"

/* A set of hosts: a bit for each place in the layout's order. */
typedef uint64_t host_set;

struct amounts {
    uint64_t cpus, memory_bytes, gpus;
};

enum timeline_kind {
    TIMELINE_PLAN,     /* Jobs last until their limits. It decides what may start. */
    TIMELINE_FORECAST, /* Jobs last as long as predicted. It only dates starts. */
};

/* A timeline has a timeline for each of these, the last for each entry of the hardware's list. */
enum track {
    TRACK_CPUS,
    TRACK_MEMORY,
    TRACK_GRES,
};

/* One node allocation of a running job. The job owns it. */
struct node_use {
    struct list_link link;
    struct host *host; /* NULL once it is released. */
    const struct node_alloc *alloc;
    const char *partition;
    uint64_t job;
    bool cpus_lent; /* A suspended job keeps its memory and devices, but not its CPUs. */
    bool cpus_owed; /* They are lent only to jobs that may preempt it. */
    int64_t until_ms;
    struct running_job *running;
    /* For a node allocation that reserves no memory: what it is measured to use, and what its policy lets it.
     */
    uint64_t measured_bytes;
    struct memory_limit memory_cap;
};

/* How the GPUs of one entry of the hardware's list are divided. */
struct division {
    uint64_t shards; /* Of each. */
    size_t entry;    /* The shards' own. */
};

struct host {
    struct node *stored;              /* A clone. Only the fields that are stored mean anything. */
    const struct node_config *config; /* NULL for a node that joined without being named in the file. */
    struct hardware *hardware;        /* A clone of what jobs are given from. */
    bool responding;
    enum node_power power;
    uint64_t takings; /* How often a node allocation of it has been taken. */
    bool unsaved;

    /* Part of the layout. */
    string_vector partitions;
    size_t place;
    host_set *with_free_cpus, *with_free_gpus; /* It keeps its own bit in each up to date. */

    struct list node_uses;
    uint64_t used_cpus, used_memory_bytes;
    uint64_t measured_bytes; /* What the jobs that reserve no memory use besides. */
    uint64_t *used_gres;     /* Entry for entry with the hardware's, like the divisions. */
    struct division *divisions;
    bool *used_gpus; /* By device number, like the shards. One counts as used once a shard of it is. */
    uint64_t *used_shards;

    struct timeline *timelines[TIMELINE_FORECAST + 1];
    uint32_t claims; /* Backfill slots and owed CPUs. Without any, nothing in the plan is fuller than the
                        present. */
    /* What jobs with no limit must leave free in this round, for one that waits behind other such jobs. */
    struct kept_back {
        uint64_t round;
        int64_t
            from_ms; /* When that one is expected to start. Jobs that are expected to end by then may pass. */
        struct amounts amounts;
        bool other_gres;
    } kept;
};

typedef VECTOR(struct host *) host_vector;

static inline bool host_set_has(const host_set *set, const struct host *host)
{
    return set[host->place / 64] >> host->place % 64 & 1;
}

static inline void host_set_put(host_set *set, const struct host *host, bool member)
{
    uint64_t bit = UINT64_C(1) << host->place % 64;
    set[host->place / 64] = member ? set[host->place / 64] | bit : set[host->place / 64] & ~bit;
}

const char *host_name(const struct host *host);
const char *host_features(const struct host *host);
bool host_is_usable(const struct host *host);
/* False until the file or an agent has said how large it is. */
bool host_is_sized(const struct host *host);
/* The node allocation's part of the price: that of the CPUs, the memory or the GPUs, whichever is the
 * largest. */
uint64_t host_price_of(const struct host *host, const struct node_alloc *alloc);
/* Nothing may run there afterwards. NEVER_MS for most. */
int64_t host_end_ms(const struct host *host);

/* Follows the configuration and the stored record. True if the hardware has changed. */
bool host_follow_hardware(struct host *host);
/* Works out its use and its plan from its node uses alone, which drops its backfill slots. */
void host_recount(struct host *host);
void host_note_free(const struct host *host);
void host_free(struct host *host);

void host_mark_timeline(struct host *host, enum timeline_kind kind, const struct node_alloc *alloc,
                        struct span span, bool taken);
void host_clear_timeline(struct host *host, enum timeline_kind kind);

void host_take(struct host *host, struct node_use *use);
void node_use_release(struct node_use *use); /* Accepts one that is released. */
void node_use_lend_cpus(struct node_use *use, bool lent);
void node_use_set_measured(struct node_use *use, uint64_t bytes);
void node_use_set_end(struct node_use *use, int64_t until_ms, bool cpus_owed);
/* Timelines it as lasting until then. */
void node_use_mark_timeline(const struct node_use *use, enum timeline_kind kind, int64_t until_ms,
                            bool taken);
