/* state.h: the structs that hold the core's state. Only the files in this folder include it.
 *
 * The files have no cycle, and read upward in this order: tables, specs, steps, attempts, jobs,
 * live_commands, arrays, dependencies, admission, endings, pending, and last the entry points, such as
 * submit, starts, runs, job_commands and node_events. A function has the prefix of its file, except that the
 * entry points are named core_* and are declared in core/. */
#pragma once

#include "core/core.h"
#include "core/planner/planner.h"
#include "core/policy/ledger.h"
#include "core/store_limit.h"
#include "model/job_names.h"
#include "model/restore_point.h"

/* An event or a slice changes about this many jobs, and leaves the rest for later. */
enum {
    JOBS_PER_SLICE = 512
};

/* The part of a spec that jobs with the same request share. specs.h explains the scheme. */
struct shared_spec {
    /* How many live jobs point to this. */
    size_t users;
    struct job_spec *spec; /* This clone has no name, paths, arguments or hashes. */
    /* The strings of the job that was added last, or NULL. The next job shares them if its own are the
     * same. */
    struct job_strings *latest;
    struct queue *queue;
    /* What access.c found for this spec. The reason holds while this revision equals the core's. */
    uint64_t access_revision;
    enum job_reason access_reason;
};

/* What has changed since an array's lists of tasks were stored. array_records.h explains the scheme. */
struct recent_tasks {
    struct ranges split, succeeded, failed;
    size_t block_runs;    /* The most runs that a block with a stale record has had. */
    uint64_t runs_stored; /* The sum over every commit that has stored these changes. */
};

/* An array that still has live members. arrays.h explains members and blocks. */
struct live_array {
    uint64_t id;
    char *indices_text;
    struct ranges indices, succeeded, failed;
    struct array_bounds shape;
    uint32_t throttle, mail_sent, worst_status, fails;
    struct list members;
    /* These two divide the members between them. The map leads from an index to the job of that single task.
     */
    struct list blocks;
    struct map singles;
    struct recent_tasks recent;
    uint32_t pending_members, running_members;
    /* The queue entries of members that wait only for the throttle. They are kept out of the planner's
     * queues. */
    struct heap parked;
    /* How many conditions have watched a single task of this array. */
    size_t task_watchers;
    bool unsaved, must_save_whole, reconstructed;
    bool is_watched; /* Some condition has waited for the array, or for one of its tasks. */
    /* The first node on which the Prolog failed for any of the array's tasks. */
    const struct host *prolog_failed_on;
};

/* The clones that a running step points into. The outcome is a separate clone because it changes with each
 * node's report. */
struct step_storage {
    struct job_step *step;
    struct outcome *outcome; /* This is NULL until the first node reports. */
    struct map unreleased;   /* From a node's name to the allocation that the step still holds there. */
    bool has_entry;          /* See step_records.h. */
};

/* The state of an attempt that has started. */
struct live_attempt {
    /* This is a clone. Its steps, its outcome and its usage change often, so they are separate clones. */
    struct allocation *record;
    /* There is one for each step in `record`, in the same order. */
    VECTOR(struct step_storage) step_storage;
    /* How many node allocations the attempt still holds. */
    size_t unreleased;
    struct running_job *running;
    struct node_use node_uses[]; /* There is one for each node allocation, in the same order. */
};

struct live_dependency {
    struct dependency *record; /* The job owns this clone. */
    size_t met, failed;
    struct maybe next_delay_ms;
    bool has_singleton; /* A singleton condition is still undecided. */
};

/* The live jobs that have the same owner and name, oldest first. */
struct singleton_group {
    struct list jobs;
};

struct live_job {
    /* The record's pointers lead to the members below. `record.spec` has NULL for its name, paths and
     * arguments, which specs.c packs apart. `record.tasks` is NULL too. specs_export_job fills all of those
     * in. */
    struct job record;
    struct shared_spec *spec;
    struct job_strings *job_strings;
    struct live_attempt *attempt;
    struct live_dependency *dependency;
    struct live_array *array;
    /* The pending tasks that this job stands for. It is empty unless the job is a block. */
    struct ranges block;

    struct queue_entry entry;
    struct heap_link timer;
    int64_t timer_ms;
    struct list_link member_link, block_link, singleton_link;
    struct singleton_group *singletons;
    bool parked, unsaved, unreviewed;
    bool is_watched;       /* Some condition has waited for the job. */
    bool has_stale_record; /* The block's stored record lists tasks that have left it. */
    /* The first node on which the job's Prolog failed. The pointer is only compared, never followed. */
    const struct host *prolog_failed_on;
    uint32_t last_event; /* A digest of the job's last cluster event. */
};

struct job_table_row {
    uint64_t id;
    struct live_job *job; /* Once the job has gone, this is NULL until the slots are compacted. */
};

/* The ended members of an array that a requeue names. */
struct ended_members {
    u64_vector ids;
    struct map by_task; /* From an index to its struct job. */
};

/* A job command that is under way. */
struct live_command {
    struct list_link link;
    struct core *core;
    struct arena arena;
    const struct caller *caller;
    const struct job_command *request;
    job_names names;
    bool names_tasks; /* Some reference has task indices. */
    struct ended_jobs *ended_jobs;
    struct map ended_members; /* From an array's id to its struct ended_members. */
    /* The next entry of `ended_jobs` to add to `ended_members`, or NULL once all are there. The map must not
     * change meanwhile, so the jobs that end wait in `late_ends`. */
    const struct map_entry *unindexed;
    VECTOR(struct job *) late_ends;
    struct command_progress progress;
    struct job_command_result result;
    bool is_sliced;       /* One slice was not enough. */
    bool follows_endings; /* The jobs that end from now on are added to `ended_jobs`. */
    u64_vector held_back;

    /* The rest is about the reference that is being followed. */
    bool ref_is_open;
    struct ranges tasks;
    struct maybe step;
    u64_vector ids; /* These are sorted. */
    size_t visited;
    bool has_strangers; /* The ids are those of all jobs, and not only of the named array's members. */
    struct error err, revival_err;
};

/* An attempt that is still to be stopped, because one of its nodes was taken out of service. */
struct eviction {
    struct run_id run;
    const char *node;
};

/* The work that events have left for core_advance, because it was too much for one slice. No job starts until
 * it is done, so the order of the queue is the same as if nothing had been left. */
struct arrears {
    u64_vector reviews;
    size_t reviews_done;
    struct list wakings;      /* dependencies.c defines the members. */
    struct map waking_counts; /* From a target's id to how many of those wakings are for it. */
    VECTOR(struct eviction) evictions;
    size_t evictions_done;
    struct arena eviction_nodes;
    /* How much the events of this slice may still do at once. The second is for wakings and evictions. */
    size_t reviews_allowed, changes_allowed;
};

/* The state of accounting, preemption, reservations and memory caps. */
struct policy {
    struct ledger ledger;
    /* The ids of preempted jobs that have been warned. Some may have ended since. */
    u64_vector in_grace;
    /* When budgets are next checked. It is set while a job with no time limit may be drawing on a budget. */
    struct maybe budget_check_ms;
    struct maybe reservation_edge_ms; /* When a reservation next begins or ends. */
    /* The running jobs that reserve no memory and are under a memory quota. They have follows_quota set. */
    struct list jobs_under_memory_quota;
    struct maybe caps_due_ms; /* When the memory caps of those jobs are next revised. */
    int64_t caps_revised_ms, caps_pause_ms;
    uint64_t ended_for_idle_gpus; /* The id of the latest job that IdleGpuTime ended, or 0. */
    int64_t idle_gpus_searched_ms;
    bool reboots_are_issued; /* The last search found no node that waits for its reboot. */
};

struct core {
    struct config *config;
    uint64_t epoch, next_id;
    int64_t now_ms; /* The time of the event that is being handled. */
    struct inventory inventory;
    struct planner *planner;
    struct policy *policy;
    struct live_pools *live_pools;
    /* This is zero if the cluster was never restored from a backup. */
    struct restore_point restore_point;
    struct store_limit store_limit;
    bool plan_due, halted;
    /* Whatever changes accounts, QOS, partitions, reservations or the configuration sets this flag. access.c
     * then raises the revision, which starts at 1. */
    bool access_rules_changed;
    uint64_t access_revision;

    VECTOR(struct job_table_row) slots; /* The live jobs, sorted by id. */
    size_t job_count;
    struct job_counts counts;
    struct map arrays, specs, singletons, footprints, watchers;
    struct heap timers;
    /* The ids of pending jobs whose reason to wait may have changed. Jobs are listed here rather than
     * reviewed at once, so that a long chain of cancellations needs no recursion. */
    u64_vector unreviewed;
    struct arrears arrears;
    struct ended_jobs kept_ends; /* See kept_ends.h. The records are clones. */
    struct list commands;        /* The struct live_command of each command that is under way. */
    /* A job of this family is the oldest that has waited for a newer job, or for its own family. */
    struct maybe oldest_waiting_for_newer;
    struct map loaded_recent; /* While the core loads, this leads from an array's id to its recent changes. */
    VECTOR(struct job_step *) loaded_steps; /* These are clones, which wait for their jobs to be loaded. */
    VECTOR(struct kept_report *) loaded_reports; /* So are these. */

    u64_vector unsaved_jobs, unsaved_arrays;
    host_vector unsaved_hosts;
    struct changes changes;
};
