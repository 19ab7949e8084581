/* job.h: defines one attempt at a job, as it is stored and listed. The enums are stored, so their numbers
 * must never change. */
#pragma once

#include "model/job_spec.h"
#include "model/preempt_mode.h"
#include "model/usage.h"

enum job_state {
    JOB_PENDING = 0,
    JOB_RUNNING = 1,
    JOB_SUSPENDED = 2,
    JOB_COMPLETING = 3, /* The attempt is ending, and some node still has its processes. */
    JOB_COMPLETED = 4,
    JOB_CANCELLED = 5,
    JOB_FAILED = 6,
    JOB_TIMEOUT = 7,
    JOB_NODE_FAIL = 8,
    JOB_PREEMPTED = 9,
    JOB_DEADLINE = 10,
    JOB_OUT_OF_MEMORY = 11,
    JOB_REQUEUED = 12,
};

#define JOB_STATE_COUNT (JOB_REQUEUED + 1)
#define JOB_STATE_BIT(state) (1U << (state))

enum job_reason {
    REASON_NONE = 0,
    REASON_PRIORITY = 1,
    REASON_RESOURCES = 2,
    REASON_DEPENDENCY = 3,
    REASON_DEPENDENCY_NEVER = 4,
    REASON_HELD_USER = 5,
    REASON_HELD_ADMIN = 6,
    REASON_HELD_AFTER_EXIT = 7,
    REASON_BEGIN_TIME = 8,
    REASON_ARRAY_THROTTLE = 9,
    REASON_PARTITION_DOWN = 10,
    REASON_PARTITION_INACTIVE = 11,
    REASON_PARTITION_CONFIG = 12, /* The configuration has changed, and the job no longer fits it. */
    REASON_NODE_UNAVAILABLE = 13,
    REASON_LICENSES = 14,
    REASON_NON_ZERO_EXIT = 15,
    REASON_SIGNAL = 16,
    REASON_LAUNCH_FAILURE = 17,
    REASON_TIME_LIMIT = 18,
    REASON_DEADLINE = 19,
    REASON_NODE_DOWN = 20,
    REASON_OUT_OF_MEMORY = 21,
    REASON_RESERVATION = 40, /* The job's reservation has not begun. */
    REASON_RESERVATION_GONE = 41,
    REASON_NODES_RESERVED = 42, /* The job would run into a reservation that is not its own. */
    REASON_MAINTENANCE = 43,
    REASON_PREEMPTED = 44,
    REASON_NODES_CLOSING = 45, /* The job could not finish before its nodes' end time. */
    REASON_HELD_NODES_LOST = 60,
    REASON_HELD_PROLOG = 61,
    REASON_HELD_RESTORE = 62,
    /* The next three mean that the rules have changed since submission, and would now refuse the job. */
    REASON_INVALID_ACCOUNT = 70,
    REASON_INVALID_QOS = 71,
    REASON_ACCESS_DENIED = 72, /* The job's partitions or reservation are no longer open to the job. */
    REASON_STORE_LIMIT = 73,   /* The job was requeued, and its owner has reached MaxStoredBytesPerUser. */
    REASON_MAX_FAILS = 90,     /* The task never started, because its array had reached --max-fails. */
    /* The reasons from 128 on stand for quotas. quota.h gives their names. */
};

enum hold {
    HOLD_NONE = 0,
    HOLD_USER = 1,
    HOLD_ADMIN = 2, /* Only an operator can release the job. */
    /* The job's exit status caused the hold. This is Slurm's special exit state, and Grid Engine's error
     * state. */
    HOLD_AFTER_EXIT = 3,
};

/* Why rota itself has held a job. The owner may release such a hold. */
enum hold_cause {
    HOLD_CAUSE_NONE = 0,
    HOLD_CAUSE_NODES_LOST = 1, /* The job may be what brings its nodes down. */
    HOLD_CAUSE_PROLOG = 2,
    /* The job may have run after the backup from which the cluster was restored. A running job has this
     * cause, but no hold, until its first node has reported what became of the job. */
    HOLD_CAUSE_RESTORE = 3,
};

/* Why an attempt was ended before its script was done. */
enum stop_cause {
    STOP_NONE = 0,
    STOP_CANCEL = 1,
    STOP_TIME_LIMIT = 2,
    STOP_REQUEUE = 3,
    STOP_NODE_LOST = 4,
    STOP_FINISHED = 5, /* The script has ended, so the job's other nodes clean up. */
};

/* What an attempt holds on one node. */
struct node_alloc {
    const char *node;
    uint32_t tasks, cpus;
    uint64_t memory_bytes; /* 0 means that no memory is reserved. */
    u32_vector gpus;       /* The GPUs' device numbers on the node. */
    gres_vector gres;      /* All the counted resources, GPUs included, under the node's own types. */
    bool released;
    /* The job has given the node back, and this entry goes once the job's processes there have ended. */
    bool leaving;
    uint64_t price;    /* The job's part of the node's price. See money.h. */
    bool on_user_node; /* A user joined the node, so this allocation is left out of the site's totals. */
    /* A share is a part of the one GPU in `gpus`. This is its size in thousandths, or 0 for whole GPUs. */
    uint32_t gpu_thousandths;
    /* The share's memory. It is 0 for whole GPUs, and if the GPU's memory is unknown. */
    uint64_t gpu_memory_bytes;
    string_vector
        gpu_uuids; /* This list runs parallel to `gpus`. It is empty for stand-ins, and in a step. */
};

/* A task that exited with a status other than 0, or died of a signal, before anything had stopped its step.
 */
struct failed_task {
    uint32_t rank;
    const char *node;
    uint32_t exit_code, signal;
    /* The time by the node's wall clock, which serves only to order the failures on different nodes. */
    int64_t at_ms;
    const char *error_path; /* The task's file from srun's --error or --output, or NULL. */
};

/* What became of the signal that warns a job of its time limit. */
enum warning_result {
    WARNING_NOT_SENT = 0,
    WARNING_DELIVERED = 1,
    WARNING_REACHED_NOBODY = 2, /* The job had no step, and no program below its shell caught the signal. */
};

/* How a batch script or a step ended. */
struct outcome {
    uint32_t exit_code;
    uint32_t signal; /* The signal that killed the process, or 0. */
    /* Why the process could not be started or followed, as a sentence with the path and the cause. NULL if
     * there was no such failure. */
    const char *failure;
    struct usage usage;
    /* The first of a step's tasks to fail, or NULL. The status above is the highest of all the tasks', so
     * under `srun -K` it is often that of a task which was only stopped because of this failure. */
    const struct failed_task *first_failed;
    enum warning_result warning; /* Only a script's outcome has this. */
    /* Where the script's errors begin in their file. What comes before was there when the attempt started. */
    uint64_t error_offset;
};

/* How ranks are dealt to a step's nodes. */
enum distribution {
    DISTRIBUTION_BLOCK = 0,
    DISTRIBUTION_CYCLIC = 1,
    DISTRIBUTION_PLANE = 2,
    DISTRIBUTION_ARBITRARY = 3,
};

/* Steps that rota runs for its own purposes are numbered from here. They are neither listed nor kept in the
 * history. */
#define FIRST_INTERNAL_STEP 0x80000000U

/* A step is a set of tasks that are started together within an attempt. */
struct job_step {
    uint64_t job;
    uint32_t attempt, id;
    const char *name, *submit_line;
    enum job_state state;
    /* These are in the job's order of nodes. Each has the CPUs, memory and GPUs that the step may use on its
     * node. */
    VECTOR(struct node_alloc) node_allocs;
    uint32_t cpus_per_task; /* 0 if the step did not ask. */
    enum distribution distribution;
    uint32_t plane_size;
    /* These say which resources the step withholds from the job's other steps. */
    bool takes_cpus, takes_memory, takes_gpus;
    struct maybe time_limit_s;
    int64_t start_ms;
    struct maybe end_ms;
    /* Why the controller has told the nodes to stop the step, if it has. */
    enum stop_cause desired_stop;
    enum stop_cause stop_cause; /* Why the tasks were stopped, as a node has reported. */
    struct maybe cancelled_by;
    /* The worst outcome that any node has reported so far, with the usage of all the nodes added up. */
    struct outcome outcome;
    uint32_t uid;       /* The job's owner. */
    bool is_whole_job;  /* srun made the job for this step alone. */
    uint64_t retry_key; /* The retry key of the request that made the step. */
    bool has_waited;    /* The step could not start at once, because the job's other steps were in its way. */
    bool has_new_limit; /* The time limit has changed since the step's ticket was made. */
    /* If one srun launches several steps together, each but the first has the first one's id here. */
    struct maybe joins;
};

typedef VECTOR(struct job_step) step_vector;

/* Records that an attempt is being preempted by another job. */
struct preemption {
    uint64_t by; /* The id of the preempting job, or 0 if the attempt is not preempted. */
    enum preempt_mode mode;
    int64_t at_ms; /* When the attempt's grace time ends. */
};

/* A waiting job's expected start, and the parts of its priority in minutes of waiting. */
struct start_estimate {
    /* Unset if too many jobs are ahead, or if jobs with no time limit and no history are. */
    struct maybe start_ms;
    uint32_t age, fair_share, size, qos;
    uint32_t association;
};

/* The resources that an attempt has held, multiplied by the time for which it held them. */
struct resource_time {
    uint64_t elapsed_ms;
    uint64_t cpu_ms, gpu_ms, memory_mib_ms;
    uint64_t cost; /* See money.h for the unit. */
    uint64_t billing_ms;
};

/* An allocation is the part of an attempt that exists once the attempt has started. */
struct allocation {
    const char *partition;
    VECTOR(struct node_alloc) node_allocs; /* The script runs on the first node. */
    int64_t start_ms;
    int64_t suspended_ms; /* The total of the suspensions that have ended. */
    struct maybe suspended_since_ms;
    enum stop_cause stop_cause;
    const struct outcome *outcome; /* NULL until the first node has reported. */
    step_vector steps;             /* The steps that have not ended. */
    uint32_t steps_made, internal_steps_made;
    struct preemption preemption;
    /* The usage that is not in `outcome`: that of the other nodes, and of the ended steps. Either may be
     * NULL. job_usage adds up all three. */
    const struct usage *other_nodes_usage, *steps_usage;
    bool borrows_cpus; /* The job's partition lets it use idle CPUs. */
    /* What the attempt held up to its last change of size, or NULL if its size has not changed. */
    const struct resource_time *before_resize;
    /* The job was not requeueable when one of its shepherds was launched, so that shepherd holds no lease. */
    bool unleased;
    /* A silent node was given up, and nothing freezes the job there. The job may still be running, so it is
     * never requeued. */
    bool left_running;
    /* srun made this job for one step, and that step exited with 0. The job is COMPLETED, and not CANCELLED,
     * when srun disconnects. */
    bool has_succeeded;
    /* The part of `before_resize` that was held on the site's nodes. NULL unless the attempt had a user's
     * node at some change of size. */
    const struct resource_time *site_before_resize;
    bool ended_for_idle_gpus; /* Other jobs waited for its GPUs, which had been idle for IdleGpuTime. */
    /* Which of its GPUs failed and how, if that is why the attempt was stopped. */
    const char *gpu_fault;
    /* When the first of the nodes will get notice, if any of them has a known end. */
    struct maybe nodes_end_ms;
    bool awaits_prolog; /* The PrologSlurmctld has not yet succeeded, so the nodes hold the job back. */
    uint32_t worst_step_status; /* The highest wait status of the steps that have ended. */
};

/* How an attempt spent the time from its submission to its start. */
struct wait_times {
    int64_t held_ms, dependency_ms, begin_ms;
    int64_t in_line_ms; /* The time in which only resources, priorities or limits kept the job waiting. */
};

struct job {
    uint64_t id;
    uint32_t attempt; /* Attempts are numbered from 1. */
    /* A member of an array is either one task, or a block of pending tasks that still share one id. */
    uint64_t array_id; /* 0 if the job is not in an array. */
    struct maybe task;
    const char *tasks; /* A block's indices, in the format of ranges.h. */
    uint32_t throttle;

    enum job_state state;
    enum job_reason reason;
    enum hold hold;
    uint32_t priority;
    int64_t submit_ms;
    struct maybe eligible_ms, end_ms;
    /* The uid of whoever cancelled the job. A job that was already ending may keep another state than
     * CANCELLED. */
    struct maybe cancelled_by;

    /* These are the values that apply once the partition's defaults are filled in. */
    int64_t time_limit_s;
    struct memory_request memory;
    uint32_t node_count;
    bool requeueable;
    uint32_t mail_sent; /* A set of enum mail_event. */

    const struct dependency *dependency; /* NULL when there is nothing more to wait for. */
    const struct allocation *allocation; /* NULL if the attempt has not started. */
    const struct job_spec *spec;
    const struct start_estimate *estimate; /* This is set only in a listing, for a job that is in a queue. */
    /* While the job waits, these times run only up to its last change of reason. job_wait_times brings them
     * up to date. */
    struct wait_times waited;
    uint32_t retries_used;
    enum hold_cause hold_cause;
    /* How many nodes the job has lost without notice since it was submitted or last released. */
    uint32_t nodes_lost;
    bool is_adopted; /* The job was found running after a restore, and its script is not in the store. */
    uint32_t resumes_used;
    /* Why --retry could not ask for more when this attempt ended, although it had tries left. */
    const char *retry_refusal;
    uint32_t nodes_outlived; /* How many attempts with no time limit lasted until a pool's node ended. */
    /* The job's rate by its partition's TRESBillingWeights. It is unset if the partition has none. */
    struct maybe billing_thousandths;
    bool is_imported; /* The job ran under another scheduler, and has no script in the store. */
    /* The parts of a heterogeneous job have consecutive ids, and the offset counts from the first part. */
    uint32_t het_offset;
    uint32_t het_size; /* How many parts there are, or 0 if the job is not heterogeneous. */
};

typedef VECTOR(struct job) job_vector;

/* What the tasks of an array have in common, and how the finished tasks have ended. */
struct array {
    uint64_t id;
    const char *indices; /* This member and the next two are in the format of ranges.h. */
    const char *succeeded, *failed;
    uint32_t throttle;
    uint32_t mail_sent;
    uint32_t worst_status; /* The highest of the tasks' job_wait_status. */
    bool ended;
    uint32_t fails; /* How many times a task has ended in failure, not counting cancellations. */
};

extern const struct record_type preemption_type, resource_time_type, start_estimate_type, node_alloc_type,
    failed_task_type, outcome_type, job_step_type, allocation_type, wait_times_type, job_type, array_type;

/* These return Slurm's names, which rota uses too, such as "PENDING", "PD" and "JobHeldUser". */
const char *job_state_name(enum job_state state);
const char *job_state_code(enum job_state state);
const char *job_reason_name(enum job_reason reason);
bool job_state_is_final(enum job_state state);
/* Returns the reason that a held job shows, or REASON_NONE if the job is not held. */
enum job_reason job_hold_reason(const struct job *job);

/* Returns the array's id for a member of an array, and otherwise the job's own. */
uint64_t job_family(const struct job *job);
/* Returns the id of a heterogeneous job's first part, or 0 for any other job. */
uint64_t job_het_id(const struct job *job);
/* As job_family, but the parts of a heterogeneous job all have the id of the first. */
uint64_t job_submitted_id(const struct job *job);
const char *job_label(struct arena *arena, const struct job *job); /* "12", "12_3", "12_[4-9]", "12+1" */
/* The next five return what the job was given, or before it starts, what it asks for. */
uint32_t job_cpu_count(const struct job *job);
uint32_t job_task_count(const struct job *job);
uint32_t job_gpu_count(const struct job *job);
uint64_t job_memory_bytes(const struct job *job);
const char *job_partition(const struct job *job);
/* As job_gpu_count, in thousandths and with the shares that the job was given. */
uint64_t job_gpu_thousandths(const struct job *job);
/* Returns the job's billing in whole units. Without TRESBillingWeights, that is its number of CPUs. */
uint64_t job_billing(const struct job *job);
void job_format_nodes(const struct job *job, struct buffer *out);
/* Returns how long the job has run, without its suspensions. */
int64_t job_elapsed_ms(const struct job *job, int64_t now_ms);
struct resource_time job_resource_time(const struct job *job, int64_t now_ms);
/* Returns the total usage of the script, the other nodes and the steps, as far as they have ended. */
struct usage job_usage(const struct job *job);
struct wait_times job_wait_times(const struct job *job, int64_t now_ms);
/* Returns the exit status for a command that waited for the ended job. The status is 0 only if the job
 * completed. */
uint32_t job_wait_status(const struct job *job);
/* Finds a step that is still running, or returns NULL. */
const struct job_step *job_find_step(const struct job *job, int64_t id);
/* Returns the status as a shell gives it: the exit code, or 128 plus the number of the signal. */
uint32_t outcome_status(const struct outcome *outcome);
/* Returns whichever task failed first. Either may be NULL. */
const struct failed_task *failed_task_earlier(const struct failed_task *a, const struct failed_task *b);

/* Returns whether the attempt holds, or has held, a node that a user joined. */
bool job_has_used_user_node(const struct job *job);
/* Returns a shallow copy of a started job, with only what the job holds and has held on the site's nodes. The
 * copy may have no node allocations. It has no measured usage, because usage is not kept for each node. */
const struct job *job_site_part(struct arena *arena, const struct job *job);

/* The failure that a node reports when the owner has lost one of the job's `required_groups`. */
#define LOST_GROUP_FAILURE \
    "its owner is no longer in the group that let it into its partition; submit it again"
