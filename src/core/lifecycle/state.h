/* state.h: the core's own records, shared by the files in this folder and by nothing else. */
#pragma once

#include "core/core.h"
#include "core/planner/planner.h"
#include "core/policy/ledger.h"
#include "core/store_limit.h"
#include "model/restore_point.h"

/* What jobs that ask for the same have in common. See specs.c. */
struct shared_spec {
    size_t users;
    struct job_spec *spec; /* A clone, with no name, paths, arguments or hashes. */
    struct job_strings *latest;
    struct queue *queue;
    /* The verdict of access.c on this spec. It holds while the revision is the core's. */
    uint64_t access_revision;
    enum job_reason access_reason;
};

struct live_array {
    uint64_t id;
    char *indices_text;
    struct ranges indices, succeeded, failed;
    struct array_shape shape;
    uint32_t throttle, mail_sent, worst_status;
    struct list members;
    uint32_t pending_members, running_members;
    struct heap parked; /* Queue entries of members that wait only for the throttle. */
    size_t task_watchers;
    bool unsaved, reconstructed;
    const struct host *prolog_failed_on; /* As in a job, for any of its tasks. */
};

/* The clones that a step borrows from. Its outcome changes with each node's report, so it is apart. */
struct step_storage {
    struct job_step *step;
    struct outcome *outcome; /* NULL until the first report. */
};

struct live_run {
    struct allocation
        *record; /* A clone, but for its steps, and its outcome and usage, which are clones of their own. */
    VECTOR(struct step_storage) step_storage; /* One for each of its steps. */
    size_t unreleased;
    struct running_job *running;
    struct node_use node_uses[]; /* One for each node allocation. */
};

struct live_dependency {
    struct dependency *record; /* A clone. */
    size_t met, failed;
    struct maybe next_delay_ms;
    bool has_singleton; /* One that is still open. */
};

/* The live jobs of one owner and name, oldest first. */
struct singleton_group {
    struct list jobs;
};

struct live_job {
    struct job
        record; /* Its pointers lead to the members below. `tasks` and the whole spec are only in exports. */
    struct shared_spec *spec;
    struct job_strings *job_strings;
    struct live_run *run;
    struct live_dependency *dependency;
    struct live_array *array;
    struct ranges block; /* Empty unless this is a block of pending tasks. */

    struct queue_entry entry;
    struct heap_link timer;
    int64_t timer_ms;
    struct list_link member_link, singleton_link;
    struct singleton_group *singletons;
    bool parked, unsaved, unreviewed;
    const struct host *prolog_failed_on; /* The first such node. It is only compared. */
    uint32_t last_event;                 /* What its last event said, folded into one number. */
};

struct job_slot {
    uint64_t id;
    struct live_job *job; /* NULL until the next compaction, once it has gone. */
};

struct policy {
    struct ledger ledger;
    u64_vector in_grace;                 /* Jobs that have been warned, and some that have ended since. */
    struct maybe budget_check_ms;        /* Set while a job with no time limit may be drawing on a budget. */
    struct maybe reservation_edge_ms;    /* When one next begins or ends. */
    struct list jobs_under_memory_quota; /* The charges with follows_quota. */
    struct maybe caps_due_ms;            /* When their memory caps are next worked out. */
    int64_t caps_revised_ms, caps_pause_ms;
};

struct core {
    struct config *config;
    uint64_t epoch, next_id;
    int64_t now_ms; /* Of the event being handled. */
    struct inventory inventory;
    struct planner *planner;
    struct policy *policy;
    struct live_pools *live_pools;
    struct restore_point restore_point; /* Zero if the cluster was never restored. */
    struct store_limit store_limit;
    bool plan_due, halted;
    /* Set by whatever changes accounts, QOS, partitions, reservations or the configuration. access.c then
     * raises the revision, which starts at 1. */
    bool access_rules_changed;
    uint64_t access_revision;

    VECTOR(struct job_slot) slots; /* By id. */
    size_t job_count;
    struct job_counts counts;
    struct map arrays, specs, singletons, footprints, watchers;
    struct heap timers;
    /* Pending jobs whose reason to wait may have changed. A list rather than a call, so that a long chain of
     * cancellations needs no recursion. */
    u64_vector unreviewed;

    u64_vector unsaved_jobs, unsaved_arrays;
    host_vector unsaved_hosts;
    struct changes changes;
};
