/* core.h: the interface of the scheduler's core, which does no I/O and reads no clock.
 *
 * Each call that reports something to the core is an event. Events produce changes, which are records to
 * store, and effects, which are things to do, such as launching a job. The caller feeds in events, calls
 * core_advance, takes the changes and makes them durable. Only then does the caller carry out the effects and
 * answer the requests. If the changes cannot be made durable, the caller throws the core away and restores a
 * new one from the store.
 *
 * The other headers in this folder declare the rest of the interface. All of its functions are named core_*,
 * and are defined in lifecycle/. */
#pragma once

#include "base/map.h"
#include "core/policy/caller.h"
#include "model/cluster_event.h"
#include "model/config/config.h"
#include "model/entry.h"
#include "model/run_report.h"
#include "model/step_request.h"

struct core;

enum effect_kind {
    EFFECT_LAUNCH,
    EFFECT_DESIRED_STATE,
    EFFECT_SIGNAL,
    EFFECT_ACK,
    EFFECT_MAIL,
    EFFECT_ENDED,  /* A job, or a whole array, has ended and will not be requeued. */
    EFFECT_NOTIFY, /* An attempt has started or resumed, or an attempt or a step is stopping. */
    EFFECT_REBOOT,
};

struct effect {
    enum effect_kind kind;
    const char *node; /* The node to tell. Only the first four kinds of effect have one. */
    union {
        struct launch_effect {
            struct desired_state desired;
            const struct job *job;
            uint32_t alloc;
            struct array_bounds array;
            /* The core's caller fills these in. If there are any, the job keeps no groups but these. */
            u32_vector owner_groups;
            string_vector variables; /* These are added to the script's environment. */
            bool may_fold;           /* The node's agent takes folded launches. */
            bool agent_has_script;
        } launch;
        struct desired_state desired;
        struct run_signal signal;
        struct run_id ack;
        const char *rebooted_node;
        struct mail_effect {
            enum mail_event event;
            const struct job *job;
            bool for_whole_array;
            uint32_t status;
        } mail;
        struct ended_effect {
            uint64_t id;
            uint32_t status;
        } ended;
        struct notification {
            struct run_id run;
            bool stopping;
            enum stop_cause stop;
        } notification;
    };
};

/* Everything that has happened since the changes were last taken. The records point into the core, so they
 * are valid only until the next event. */
struct changes {
    struct arena arena;
    job_vector live;  /* Live jobs to store, each replacing the record with the same id. */
    u64_vector gone;  /* The ids of jobs that are no longer live. */
    job_vector ended; /* Ended attempts to add to the history. */
    VECTOR(struct array) arrays;
    node_vector nodes;
    string_vector nodes_gone;
    bool overrides_changed;
    /* If overrides_changed is set, this holds every override, and replaces the stored list. */
    VECTOR(struct partition_command) overrides;
    VECTOR(struct entry) entries;
    step_vector ended_steps;
    VECTOR(struct run_series) series;
    /* One event for each job whose state or hold has changed. The events have no sequence numbers yet. */
    struct event_list events;
    uint64_t next_id;
    VECTOR(struct effect) effects; /* Everything that an effect points to is in the arena. */
};

/* The ended jobs and arrays that a request refers to. The core keeps only live jobs, so the caller reads
 * these from the store. */
struct ended_jobs {
    struct map jobs;    /* Maps an id to the struct job of the latest attempt. */
    struct map arrays;  /* Maps an id to a struct array. */
    struct arena arena; /* The caller may keep the records here. */
};

/* The answer to a submission that was accepted. */
struct admission {
    uint64_t id;
    string_vector warnings;
    /* For a submission that is only a test, this says where and when the job would start. */
    const struct allocation *trial;
};

/* Makes an empty core, and takes `config`. To load stored state, restore the entries, nodes and arrays, then
 * the jobs, and then call core_loaded. */
struct core *core_new(struct config *config, uint64_t epoch, uint64_t next_id);
/* Ignores an entry of a kind that the core does not keep. */
void core_load_entry(struct core *core, const struct entry *entry);
void core_load_node(struct core *core, const struct node *node);
void core_load_override(struct core *core, const struct partition_command *command);
void core_load_array(struct core *core, const struct array *array);
void core_load_job(struct core *core, const struct job *stored);
void core_loaded(struct core *core, int64_t now_ms);
/* Frees the core and returns its configuration, which the caller now owns. */
struct config *core_free(struct core *core);

/* The passing of time, and the core's output. */

/* Fires the timers that are due and starts the jobs that can start. One call does a bounded amount of
 * work. */
void core_advance(struct core *core, int64_t now_ms);
/* Returns when core_advance will next have work to do, if no event comes first. */
struct maybe core_next_advance_ms(const struct core *core);
bool core_has_changes(const struct core *core);
/* Hands over the changes, and starts a new set. The caller frees the result's arena. */
struct changes core_take_changes(struct core *core);

/* Requests. A request that is refused changes nothing. Results are allocated in `arena`. */

bool core_submit(struct core *core, int64_t now_ms, const struct caller *caller,
                 const struct submission *submission, const struct ended_jobs *ended_jobs, bool test_only,
                 struct arena *arena, struct admission *admission, struct error *err);
/* Carries out the whole command at once. job_commands.h does it in slices. */
struct job_command_result core_change_jobs(struct core *core, int64_t now_ms, const struct caller *caller,
                                           const struct job_command *request, struct ended_jobs *ended_jobs,
                                           struct arena *arena);
bool core_change_nodes(struct core *core, int64_t now_ms, const struct caller *caller,
                       const struct node_command *command, struct error *err);
bool core_change_partition(struct core *core, int64_t now_ms, const struct caller *caller,
                           const struct partition_command *command, struct error *err);
/* Replaces the configuration. Takes `config` on success. */
bool core_reconfigure(struct core *core, int64_t now_ms, struct config *config, struct error *err);
/* Stops the core from starting any more jobs. */
void core_halt(struct core *core);

/* Steps, and jobs that have no script, such as those of salloc and srun. */

/* What a command needs in order to start or attach to a step. */
struct step_offer {
    struct job job; /* The job's list of steps is left empty. */
    struct job_step step;
    struct array_bounds array;
};

/* Creates a step. ERR_BUSY means that the step cannot start yet: ask again after the job's next
 * EFFECT_NOTIFY. Like a view, the offer is valid only until the next event. */
bool core_make_step(struct core *core, int64_t now_ms, const struct caller *caller,
                    const struct step_request *request, struct arena *arena, struct step_offer *offer,
                    struct error *err);
/* Gives the offer for a step that is already running. */
bool core_find_step_offer(struct core *core, const struct caller *caller, const struct run_id *id,
                          struct arena *arena, struct step_offer *offer, struct error *err);
/* Ends a job that has no script, as if a script had ended with this outcome. */
bool core_end_attended_job(struct core *core, int64_t now_ms, const struct caller *caller, uint64_t id,
                           const struct outcome *outcome, struct error *err);
/* Cancels a step or an attended job because its srun or salloc has disconnected. Returns false, and cancels
 * nothing, if that command may merely be suspended along with its job. */
bool core_cancel_detached(struct core *core, int64_t now_ms, const struct run_id *id);
/* Lists the attended jobs and the steps, which are the things that last only while a command stays
 * connected. */
run_id_vector core_list_attended(const struct core *core, struct arena *arena);

/* Reports from nodes. node_events.h declares the less common ones. */

/* `runs` lists every run that the node's agent has. */
void core_node_connected(struct core *core, int64_t now_ms, const char *name, const struct machine *machine,
                         const run_id_vector *runs);
/* The core assumes that the node's jobs are still running. */
void core_node_disconnected(struct core *core, const char *name);
void core_run_exited(struct core *core, int64_t now_ms, const char *node, const struct run_exit *report);

/* Views. A view points into `arena` and into the core, so it is valid only until the next event. */

const struct config *core_config(const struct core *core);
/* Returns whether a live job or array has this id. */
bool core_is_live(const struct core *core, uint64_t id);
/* Returns the live job that has exactly this id, or NULL. It does not look among an array's other tasks. */
const struct job *core_find_job(struct core *core, uint64_t id, struct arena *arena);
/* Appends up to `max` live jobs that pass the filter and have ids above *after, and advances *after. Returns
 * true if there may be more. The work of one call is bounded, so a call may append nothing and still return
 * true. */
bool core_list_jobs(struct core *core, const struct job_filter *filter, uint64_t *after, size_t max,
                    struct arena *arena, job_vector *jobs);
/* Appends up to `max` nodes whose names follow `after` in hostlist_compare's order. Returns true if there
 * are more. */
bool core_list_nodes(struct core *core, const char *after, size_t max, struct arena *arena,
                     node_vector *nodes);
const gres_vector *core_used_licenses(const struct core *core);
const struct hardware *core_node_hardware(const struct core *core, const char *name);
const struct machine *core_node_machine(const struct core *core, const char *name);

struct job_counts {
    uint64_t pending, running; /* Each task of an array counts as one job. */
};

struct job_counts core_job_counts(const struct core *core);
