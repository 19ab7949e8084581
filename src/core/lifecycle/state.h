/* state.h: the core's own records, shared by the files in this folder and by nothing else. */
#pragma once

#include "core/core.h"
#include "core/lifecycle/policy.h"
#include "core/store_limit.h"
#include "model/restore_point.h"

/* What jobs that ask for the same have in common. See specs.c. */
struct shared_spec {
    size_t users;
    struct job_spec *spec; /* A clone, with no name, paths, arguments or hashes. */
    struct job_strings *latest;
    struct queue *queue;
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
    bool unsaved, made_up;
    bool has_drained_node; /* The Prolog of one of its tasks has failed. */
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
    bool has_drained_node; /* Its Prolog has failed. */
    uint32_t last_event;   /* What its last event said, folded into one number. */
};

struct job_slot {
    uint64_t id;
    struct live_job *job; /* NULL until the next compaction, once it has gone. */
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

    VECTOR(struct job_slot) slots; /* By id. */
    size_t job_count;
    struct job_counts counts;
    struct map arrays, specs, singletons, job_counts_by_user, watchers;
    struct heap timers;
    /* Pending jobs whose reason to wait may have changed. A list rather than a call, so that a long chain of
     * cancellations needs no recursion. */
    u64_vector unreviewed;

    u64_vector unsaved_jobs, unsaved_arrays;
    host_vector unsaved_hosts;
    struct changes changes;
};

/* Starts an event, and ends it by settling what it set off. */
void core_begin(struct core *core, int64_t now_ms);
void core_settle(struct core *core);
void core_emit(struct core *core, struct effect effect);
/* Has a copy stored with the next changes. A NULL `record` removes the entry. */
void core_save_entry(struct core *core, const struct record_type *type, const char *key, const void *record);

/* specs.c */

/* Sets the job's spec and particulars. The caller releases any earlier ones. */
void specs_acquire(struct core *core, struct live_job *job, const struct job_spec *whole);
void specs_release(struct core *core, struct shared_spec *shared, struct job_strings *job_strings);
/* Both borrow from the job. */
struct job_spec *specs_whole(const struct live_job *job, struct arena *arena);
const char *specs_name(const struct live_job *job);

/* jobs.c: the table of live jobs. */

struct live_job *jobs_find(const struct core *core, uint64_t id);
/* The index of the first slot whose id is at least `id`. */
size_t jobs_seek(const struct core *core, uint64_t id);
/* Adds the job as pending, without its run or dependency. Its array must be live. */
struct live_job *jobs_add(struct core *core, const struct job *record);
void jobs_remove(struct core *core, struct live_job *job);
void jobs_set_spec(struct core *core, struct live_job *job, const struct job_spec *spec);
void jobs_set_timer(struct core *core, struct live_job *job, struct maybe when_ms);
/* Marks the job to be stored. */
void jobs_touch(struct core *core, struct live_job *job);
size_t jobs_count_of_user(const struct core *core, uint32_t uid);
bool jobs_pass_filter(const struct live_job *job, const struct job_filter *filter);
uint32_t jobs_task_count(const struct live_job *job);
/* The job's record with what is derived filled in. It borrows from the job. */
struct job jobs_export(const struct live_job *job, struct arena *arena);
/* A deep copy that lasts as long as the changes. */
const struct job *jobs_snapshot(struct core *core, const struct live_job *job);

/* pending.c: pending jobs. */

/* Has the job looked at again before the event ends. */
void pending_review_soon(struct core *core, struct live_job *job);
void pending_review(struct core *core, struct live_job *job);
/* Takes the job out of line. */
void pending_withdraw(struct live_job *job);
/* Fills in the partition's defaults. */
void pending_apply_demand(struct live_job *job, const struct demand *demand);
/* The same, from the first partition that could run the job, if any could. */
void pending_refit(struct core *core, struct live_job *job);
void pending_plan(struct core *core);

/* admission.c: what a request must pass, when it is submitted and when it is changed. */

/* What holds on any cluster. */
bool admission_check_values(const struct job_spec *spec, struct error *err);
/* All of it. May narrow the spec's partitions, and add to its warnings. `new_tasks` is how many it would
 * add to the counts of submitted jobs. */
bool admission_check(struct core *core, const struct caller *caller, struct job_spec *spec,
                     uint64_t new_tasks, struct arena *arena, struct error *err);
/* What a new job must pass, for an ended one that is to come back. Its spec is replaced by one in `arena`. */
bool admission_readmit(struct core *core, const struct caller *caller, struct job *ended, struct arena *arena,
                       struct error *err);

/* arrays.c */

struct live_array *arrays_find(const struct core *core, uint64_t id);
struct live_array *arrays_add(struct core *core, const struct array *record);
/* For when a stored record was damaged. The first keeps the array from counting as a success. The second
 * gives a member whose array is missing one that has just the live tasks. */
void arrays_distrust(struct live_array *array);
void arrays_make_up_for(struct core *core, const struct job *member);
void arrays_remove(struct core *core, struct live_array *array);
void arrays_free_all(struct core *core);
void arrays_touch(struct core *core, struct live_array *array);
struct array arrays_export(const struct live_array *array, struct arena *arena);
/* The job that has just the block's tasks that are `wanted`: the block itself, a new job, or NULL. */
struct live_job *arrays_split(struct core *core, struct live_job *block, const struct ranges *wanted);
/* The tasks of a member, whether it is one or a block. The caller frees them. */
struct ranges arrays_tasks_of(const struct live_job *job);
bool arrays_has_any(const struct live_job *member, const struct ranges *tasks);
bool arrays_throttled(const struct live_array *array);
/* Puts as many parked members back in line as the throttle has room for. */
void arrays_unpark(struct core *core, struct live_array *array);

/* dependencies.c */

/* Replaces the job's conditions, keeping the verdicts that they come with. Both pointers may be NULL. A block
 * may be split where its tasks fare differently. */
void dependencies_set(struct core *core, struct live_job *job, const struct dependency *dependency,
                      const struct ended_jobs *ended_jobs);
/* Gives a part that was split from a block the block's conditions. They watch nothing until they are judged.
 */
void dependencies_inherit(struct live_job *part, const struct live_job *block);
/* Judges the conditions of every part split off since `first_id` was the next id. */
void dependencies_judge_parts(struct core *core, uint64_t first_id, const struct ended_jobs *ended_jobs);
enum verdict dependencies_verdict(struct core *core, struct live_job *job);
/* Tells those who wait that the job has started, or has its final state. */
void dependencies_announce(struct core *core, const struct live_job *job);
/* Tells those who wait for the whole array, if all of it has started or ended. */
void dependencies_announce_array(struct core *core, const struct live_array *array);
/* Tells the jobs that are now the oldest of their name. */
void dependencies_announce_singletons(struct core *core, const struct singleton_group *singletons);
void dependencies_free_watchers(struct core *core);

/* runs.c: attempts that have started. */

void runs_start(struct core *core, struct live_job *job, const struct proposal *proposal);
/* Takes the node allocations that the record does not call released. */
void runs_attach(struct core *core, struct live_job *job, const struct allocation *record);
void runs_detach(struct core *core, struct live_job *job);
void runs_launch(struct core *core, struct live_job *job, const struct job *snapshot, size_t alloc);
void runs_send_desired_state(struct core *core, const struct live_job *job, size_t alloc);
void runs_send_desired_states(struct core *core, const struct live_job *job);
/* Fills in the run and the epoch, and sends it to the nodes within its scope. */
void runs_signal(struct core *core, const struct live_job *job, struct run_signal signal);
void runs_notify(struct core *core, const struct live_job *job, bool stopping);
/* Replaces *total, a clone or NULL, with the sum. */
void runs_add_usage(const struct usage **total, const struct usage *part,
                    void (*add)(struct usage *, const struct usage *));
void runs_keep_series(struct core *core, const struct run_exit *report);
void runs_stop(struct core *core, struct live_job *job, enum stop_cause cause);
void runs_set_suspended(struct core *core, struct live_job *job, bool suspended);
/* The node allocation's processes are gone with no report. The job may end, and be freed. */
void runs_lose_alloc(struct core *core, struct live_job *job, size_t alloc);
/* The script has ended before the node allocation was launched, and never needed it. The job may end, and be
 * freed. */
void runs_release_unused_alloc(struct core *core, struct live_job *job, size_t alloc);

/* resizing.c: running jobs that change size. */

bool resizing_is_asked(const struct live_job *job, const struct job_changes *changes);
bool resizing_shrink(struct core *core, struct live_job *job, const struct job_changes *changes,
                     bool only_check, struct error *err);
/* Takes a released node allocation out of the run, if the job gave it back and goes on. */
bool resizing_drop_if_given_back(struct core *core, struct live_job *job, size_t alloc);
/* Checks a request to grow, and fills in what it has from the job. The spec then borrows from that. */
bool resizing_admit_growth(struct core *core, const struct caller *caller, struct job_spec *spec,
                           struct error *err);
/* Adds what the request has been given to its job, and ends the request. */
void resizing_grow(struct core *core, struct live_job *request, const struct allocation *given);

/* steps.c */

void steps_attach(struct live_run *run, const struct job_step *step);
void steps_detach_all(struct live_run *run);
/* Each is valid until a step of the job starts or ends. */
struct job_step *steps_find(const struct live_job *job, int64_t id);
struct job_step *steps_require(const struct live_job *job, int64_t id, struct error *err);
/* For a job that is cancelled by command, which the success of its one step does not make completed. */
void steps_disown_success(struct live_job *job);
void steps_stop(struct core *core, struct live_job *job, struct job_step *step, enum stop_cause cause);
void steps_repeat_stops(struct core *core, const struct live_job *job, const char *node);
void steps_signal(struct core *core, const struct job_step *step, uint32_t signal);
void steps_take_report(struct core *core, struct live_job *job, const char *node,
                       const struct run_exit *report);
/* The job has nothing more on the node, so neither have its steps, whether or not they ever started. */
void steps_leave_node(struct core *core, struct live_job *job, const char *node, enum stop_cause cause);

/* endings.c */

/* Ends the job for good and frees it. */
void endings_finish(struct core *core, struct live_job *job, enum job_state state, enum job_reason reason);
/* Settles an attempt whose node allocations are all released: the job is requeued, or finished. */
void endings_conclude(struct core *core, struct live_job *job);
/* Makes an ended job pending again. */
void endings_revive(struct core *core, const struct job *ended, const struct ended_jobs *ended_jobs,
                    enum hold hold);

/* retries.c */

/* Whether the job should go again after this ending, JOB_TIMEOUT or JOB_OUT_OF_MEMORY, and if so raises
 * `spec`, a copy of its own.
 */
bool retries_raise_request(struct core *core, const struct live_job *job, enum job_state ending,
                           struct job_spec *spec);

/* mail.c */

/* Sends mail about the event, if it was asked for and is not left to the array's summary. */
void mail_note(struct core *core, struct live_job *job, enum mail_event event);
void mail_note_ending(struct core *core, struct live_job *job, bool array_ends);
/* Sends the warnings of a running job's time limit that are due, and sets its timer for the next. */
void mail_watch_time(struct core *core, struct live_job *job);

/* updates.c */

bool updates_apply(struct core *core, const struct caller *caller, struct live_job *job,
                   const struct job_changes *changes, const struct ended_jobs *ended_jobs, bool only_check,
                   struct error *err);

/* nodes.c */

/* Drains or downs the nodes that the file says to. */
void nodes_apply_configured_states(struct core *core);
/* Forgets the idle nodes that the file named once, and does no longer. */
void nodes_forget_dropped(struct core *core);
/* Brings everything into line with a configuration whose nodes or partitions have changed. */
void nodes_follow_config(struct core *core);
