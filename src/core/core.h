/* core.h: the scheduler, with no I/O and no clock. Events go in as calls; changes and effects come out.
 *
 * A caller feeds events, calls core_advance, takes the changes, makes them durable, and only then carries out
 * the effects and answers the requests. If it cannot, it throws the core away and restores a new one. */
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
    EFFECT_ENDED,  /* A job, or a whole array, is done for good. */
    EFFECT_NOTIFY, /* An attempt has started or resumed, or it or a step is stopping. */
};

struct effect {
    enum effect_kind kind;
    const char *node; /* For the first four kinds. */
    union {
        struct launch_effect {
            struct desired_state desired;
            const struct job *job;
            uint32_t alloc;
            struct array_shape array;
            u32_vector owner_groups; /* The caller's to fill in: if there are any, the job keeps no others. */
        } launch;
        struct desired_state desired;
        struct run_signal signal;
        struct run_id ack;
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

/* What has happened since the changes were last taken. It borrows from the core until the next event. */
struct changes {
    struct arena arena;
    job_vector live;  /* To be stored in place of what has the same id. */
    u64_vector gone;  /* No longer live. */
    job_vector ended; /* Attempts for the history. */
    VECTOR(struct array) arrays;
    node_vector nodes;
    string_vector nodes_gone;
    bool overrides_changed;
    VECTOR(struct partition_command) overrides; /* All of them, if they changed. */
    VECTOR(struct entry) entries;
    step_vector ended_steps;
    VECTOR(struct run_series) series;
    struct event_list events; /* Of the jobs whose state or hold has changed. They have no numbers yet. */
    uint64_t next_id;
    VECTOR(struct effect) effects; /* Everything that these point to is in the arena. */
};

/* Ended jobs and arrays that a request refers to. The core keeps none, so the caller looks them up. */
struct ended_jobs {
    struct map jobs;   /* From an id to the latest attempt's struct job. */
    struct map arrays; /* From an id to its struct array. */
};

struct admission {
    uint64_t id;
    string_vector warnings;
    const struct allocation *trial;
};

/* Takes `config`. Restore entries, nodes and arrays before jobs, and then call core_restored. */
struct core *core_new(struct config *config, uint64_t epoch, uint64_t next_id);
void core_restore_entry(struct core *core,
                        const struct entry *entry); /* Passes over kinds that are not its own. */
void core_restore_node(struct core *core, const struct node *node);
void core_restore_override(struct core *core, const struct partition_command *command);
void core_restore_array(struct core *core, const struct array *array);
void core_restore_job(struct core *core, const struct job *record);
void core_restored(struct core *core, int64_t now_ms);
/* Returns the configuration, which the caller now owns. */
struct config *core_free(struct core *core);

/* Time and output. */

/* Fires what is due and starts what can start, in a bounded slice. */
void core_advance(struct core *core, int64_t now_ms);
/* When core_advance next has work, even if no event comes. */
struct maybe core_next_advance_ms(const struct core *core);
bool core_has_changes(const struct core *core);
/* The caller frees the arena. */
struct changes core_take_changes(struct core *core);

/* Requests. One that is refused changes nothing. What they give back is in `arena`. */

bool core_submit(struct core *core, int64_t now_ms, const struct caller *caller,
                 const struct submission *submission, const struct ended_jobs *ended_jobs, bool test_only,
                 struct arena *arena, struct admission *admission, struct error *err);
struct job_command_result core_change_jobs(struct core *core, int64_t now_ms, const struct caller *caller,
                                           const struct job_command *command,
                                           const struct ended_jobs *ended_jobs, struct arena *arena);
bool core_change_nodes(struct core *core, int64_t now_ms, const struct caller *caller,
                       const struct node_command *command, struct error *err);
bool core_change_partition(struct core *core, int64_t now_ms, const struct caller *caller,
                           const struct partition_command *command, struct error *err);
/* Takes `config` if it succeeds. */
bool core_reconfigure(struct core *core, int64_t now_ms, struct config *config, struct error *err);
/* From now on nothing starts. */
void core_halt(struct core *core);

/* Steps, and jobs that have no script. */

struct step_offer {
    struct job job; /* Without the steps of its run. */
    struct job_step step;
    struct array_shape array;
};

/* ERR_BUSY means "not yet": ask again after the job's next notification. The offer borrows like a view. */
bool core_make_step(struct core *core, int64_t now_ms, const struct caller *caller,
                    const struct step_request *request, struct arena *arena, struct step_offer *offer,
                    struct error *err);
/* The same for a step that runs. */
bool core_offer_step(struct core *core, const struct caller *caller, const struct run_id *id,
                     struct arena *arena, struct step_offer *offer, struct error *err);
/* Ends a job that has no script as if its script had ended so. */
bool core_release(struct core *core, int64_t now_ms, const struct caller *caller, uint64_t id,
                  const struct outcome *outcome, struct error *err);
/* Cancels a step or an attended job whose command has gone. False if the command may only be suspended. */
bool core_abandon(struct core *core, int64_t now_ms, const struct run_id *id);
run_id_vector core_list_attended(const struct core *core, struct arena *arena);

/* News from nodes. */

/* `runs` is everything that the node's agent has. */
void core_node_connected(struct core *core, int64_t now_ms, const char *name, const struct machine *machine,
                         const run_id_vector *runs);
/* Its jobs are taken to be running still. */
void core_node_disconnected(struct core *core, const char *name);
void core_run_exited(struct core *core, int64_t now_ms, const char *node, const struct run_exit *report);

/* Views. They borrow from the core until the next event, and from `arena`. */

const struct config *core_config(const struct core *core);
/* Whether a live job or array has this id. */
bool core_is_live(const struct core *core, uint64_t id);
/* The live job that has this very id, or NULL. */
const struct job *core_find_job(struct core *core, uint64_t id, struct arena *arena);
/* Appends up to `most` live jobs that pass the filter and have ids above *after, and moves that on. The work
 * is bounded, so it may add none and still return true for "there are more". */
bool core_list_jobs(struct core *core, const struct job_filter *filter, uint64_t *after, size_t most,
                    struct arena *arena, job_vector *jobs);
/* The same for nodes, in hostlist_compare's order. */
bool core_list_nodes(struct core *core, const char *after, size_t most, struct arena *arena,
                     node_vector *nodes);
const gres_vector *core_used_licenses(const struct core *core);
const struct hardware *core_node_hardware(const struct core *core, const char *name);
const struct machine *core_node_machine(const struct core *core, const char *name);

struct job_counts {
    uint64_t pending, running; /* Every task of an array counts. */
};

struct job_counts core_job_counts(const struct core *core);
