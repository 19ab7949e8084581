/* host.h: the planner's view of one node: what it has, and how much of that is taken now and later. */
#pragma once

#include "base/list.h"
#include "core/planner/timeline.h"
#include "model/config/config.h"
#include "model/job.h"

/* A shard is a generic resource that stands for a fraction of a GPU. */
#define SHARD "shard"

/* A set of hosts is an array of these words, with one bit for each host's `place`. */
typedef uint64_t host_set;

struct amounts {
    uint64_t cpus, memory_bytes, gpus;
};

enum timeline_kind {
    TIMELINE_PLAN,     /* Jobs last until their time limits. The plan decides which jobs may start. */
    TIMELINE_FORECAST, /* Jobs last as long as predicted. The forecast only estimates start times. */
};

/* A host keeps one timeline of each kind for each track. From TRACK_GRES on, there is a track for each entry
 * in the hardware's list of generic resources. A track of GPUs counts thousandths, and includes their shares.
 */
enum track {
    TRACK_CPUS,
    TRACK_MEMORY,
    TRACK_GRES,
};

/* A node use ties one node allocation of a running job to its host. The job owns the struct. */
struct node_use {
    struct list_link link;
    struct host *host; /* NULL once the node allocation has been released. */
    const struct node_alloc *alloc;
    const char *partition;
    uint64_t job;
    bool cpus_lent; /* A suspended job keeps its memory and devices, but not its CPUs. */
    bool cpus_owed; /* The CPUs are lent only to jobs that may preempt this job. */
    int64_t until_ms;
    struct running_job *running;
    /* These two are for a node allocation that reserves no memory: its measured use, and the cap that its
     * partition and quotas set. */
    uint64_t measured_bytes;
    struct memory_limit memory_cap;
    int64_t gpus_idle_until_ms; /* The node's latest report of idle GPUs holds until this time. */
};

struct host {
    struct node *stored;              /* The host owns this copy. Only the stored members are meaningful. */
    const struct node_config *config; /* NULL for a node that joined without being named in the file. */
    struct hardware *hardware;        /* The resources that jobs may be given. The host owns this copy. */
    char *features;
    struct buffer fingerprint; /* This tells host_follow_hardware whether anything has changed. */
    bool responding;
    enum node_power power;
    uint64_t use_count; /* Counts the node allocations that the host has ever been given. */
    bool unsaved;

    /* These belong to the inventory's layout. */
    string_vector partitions;
    size_t place;
    host_set *with_free_cpus, *with_free_gpus; /* The host keeps its own bit in each set up to date. */
    host_set *changed;                         /* The host sets its own bit whenever its use changes. */

    struct list node_uses;
    uint64_t used_cpus, used_memory_bytes;
    uint64_t measured_bytes; /* The measured use of the jobs that reserve no memory. */
    uint64_t *used_gres;     /* This array runs parallel to the hardware's list. */
    /* This array and `share_counts` are indexed by device number. A GPU counts as used once a job has a share
     * of it. */
    bool *used_gpus;
    uint64_t *share_counts;
    uint32_t closed_gpus; /* Counts the GPUs that are out of service. Each of them counts as used. */

    struct timeline *timelines[TIMELINE_FORECAST + 1];
    /* Counts the backfill slots and the suspended jobs that are owed CPUs here. While it is 0, the host is
     * never fuller in the plan than it is now, so its timelines need not be read. */
    uint32_t claims;
    /* What jobs with no time limit must leave free in this round, for a blocked job that waits behind other
     * jobs with no limit. */
    struct kept_back {
        uint64_t round;
        /* When the blocked job is expected to start. A job that is predicted to end by then may pass it. */
        int64_t from_ms;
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
/* Returns the features that a constraint is matched against, which include every name of the node's GPUs. */
const char *host_features(const struct host *host);
const char *host_declared_features(const struct host *host); /* Returns only those that the site has named. */
/* Returns the features that listings show: those that are declared, and the models of the GPUs found. */
const char *host_listed_features(const struct host *host, struct arena *arena);
/* Returns whether the GPU with this number may be handed out. `stored->gpus` has the rest of its record. */
bool host_gpu_is_open(const struct host *host, uint32_t device);
uint64_t host_gpu_memory_bytes(const struct host *host, uint32_t device); /* Returns 0 if it is not known. */
/* Returns the present number of the node allocation's GPU at `index`, which a new Gres= may have changed.
 * Returns UINT32_MAX if the host no longer has that GPU. */
uint32_t host_gpu_of(const struct host *host, const struct node_alloc *alloc, size_t index);
bool host_is_usable(const struct host *host);
/* Returns false until the configuration or an agent has said how large the node is. */
bool host_is_sized(const struct host *host);
/* Returns the node allocation's part of the node's price. That part is its fraction of the CPUs, the memory
 * or the GPUs, whichever is the largest. */
uint64_t host_price_of(const struct host *host, const struct node_alloc *alloc);
/* Returns the time after which nothing may run on the node. For most nodes that is NEVER_MS. */
int64_t host_end_ms(const struct host *host);

/* Updates the host's hardware from the configuration and the stored record. Returns true if the hardware has
 * changed. */
bool host_follow_hardware(struct host *host);
/* Rebuilds the host's counts and timelines from its node uses alone, which drops its backfill slots. */
void host_recount(struct host *host);
/* Updates the host's bits in `with_free_cpus` and `with_free_gpus`. */
void host_note_free(const struct host *host);
void host_free(struct host *host);

void host_mark_timeline(struct host *host, enum timeline_kind kind, const struct node_alloc *alloc,
                        struct span span, bool taken);
void host_clear_timeline(struct host *host, enum timeline_kind kind);

void host_take(struct host *host, struct node_use *use);
void node_use_release(struct node_use *use); /* Accepts a node use that was already released. */
void node_use_lend_cpus(struct node_use *use, bool lent);
void node_use_set_measured(struct node_use *use, uint64_t bytes);
void node_use_set_end(struct node_use *use, int64_t until_ms, bool cpus_owed);
/* Adds the node use to its host's timelines as lasting until `until_ms`. If `taken` is false, removes it
 * instead. */
void node_use_mark_timeline(const struct node_use *use, enum timeline_kind kind, int64_t until_ms,
                            bool taken);
