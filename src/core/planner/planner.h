/* planner.h: decides which pending job starts next, and on which nodes.
 *
 * The planner only proposes. The lifecycle checks each proposal and changes the job. The planner sees only
 * jobs that are free to start: a job that is held, or waits for a dependency or a begin time, is in no queue.
 *
 * THE QUEUES
 *
 * A job's shape is everything that decides where it can run: partitions, resources, time limit and
 * reservation. If one job of a shape cannot start, neither can its owner's next job of that shape. So jobs
 * are grouped, and only the head of each group is ever tried. Each of the inner three levels is a heap, with
 * the most urgent member first:
 *
 *     planner
 *      +- partition_queues "cpu"                     one for each list of partitions that jobs name
 *      |   +- user_queues ann                        one for each combination of user, account and QOS
 *      |   |   +- queue "4 CPUs, 10 min"             one for each shape
 *      |   |       +- queue_entry job 2  <- head     one for each job, or block of array tasks
 *      |   |       +- queue_entry job 3
 *      |   +- user_queues bob
 *      |   |   +- queue "2 CPUs, 90 min"
 *      |   |   |   +- queue_entry job 4  <- head
 *      |   |   +- queue "2 CPUs, 30 min"
 *      |   |       +- queue_entry job 5  <- head
 *      |   +- blocked lists, front and back          queues whose head could not start
 *      +- partition_queues "gpu"
 *          ...
 *
 * A change in a user's fair share moves one user_queues in its heap, however many jobs the user has. A
 * blocked queue leaves its heap, so it costs nothing until it is unblocked. core/policy/priority.h defines
 * the order, backlog.c adjusts it for users with many waiting jobs, and backfill_order.c has its exceptions.
 *
 * A WORKED ROUND
 *
 * A round tries the heads in order, against a timeline that shows what is taken on each node at each moment.
 * Suppose that the jobs above wait for one node of 4 CPUs, and that their priorities are in the order of
 * their ids. Job 1 is running there on 2 CPUs, and reaches its time limit at minute 60.
 *
 *   1. Job 2 needs 4 CPUs, and 2 are free. It gets a backfill slot at its earliest start, minutes 60 to 70,
 *      which no later job may delay. Its queue is blocked, so job 3 is not tried.
 *   2. Job 4 fits the free CPUs, but would still be running during job 2's slot. Its queue is blocked.
 *   3. Job 5 fits the free CPUs, and ends by minute 30. It starts now: it is backfilled.
 *
 *     CPUs 3-4  | job 5 runs |            | job 2's |
 *     CPUs 1-2  | job 1 runs              | slot    |
 *     minute    0            30           60        70
 *
 * Suppose that job 1 ends early, at minute 40. A new round then drops all the slots and unblocks the queues.
 * Job 2 is tried first again, and starts.
 *
 * HETEROGENEOUS JOBS
 *
 * The parts of a heterogeneous job wait as one entry, in a queue that stands for the list of their shapes.
 * The queue has its place where the first part's would. Its head is placed, given a slot and proposed with
 * all of its parts or not at all, so its proposals and slots are chains with a link for each part.
 *
 * BOUNDING THE WORK
 *
 * - Only the first BackfillDepth blocked heads of each partition_queues get slots. Jobs that want GPUs are
 *   counted apart.
 * - A round unblocks only the front list, which holds the first few dozen blocked queues. A full pass is a
 *   round that unblocks the back list too.
 * - Cheap rounds and full passes follow every change. Costly ones are spaced out in proportion to their cost.
 *   In between, the planner tries only queues that have a new head, or from which a job has just ended.
 * - The work is done in slices of a few milliseconds, between which the controller serves requests. */
#pragma once

#include "base/heap.h"
#include "core/planner/placement.h"
#include "core/policy/ledger.h"

struct user_usage;
struct ledger;
struct planner;
struct queue;

/* A job's place in a queue. The job owns its entry, and must withdraw the entry before changing it. */
struct queue_entry {
    struct heap_link link;
    uint32_t priority;
    /* For a block of array tasks, these are the lowest index and the number of tasks. */
    uint32_t task, task_count;
    /* The id of the job, or of its array. */
    uint64_t family;
    /* When the job became free to start. */
    int64_t since_ms;
    struct queue *queue; /* The queue that holds the entry, or NULL. */
};

/* A running job, as the planner sees it. */
struct running_job {
    struct list_link link, queue_link;
    const struct job *job;
    struct node_use *node_uses; /* There is one for each of the job's node allocations. */
    struct queue *queue;        /* The queue in which the job waited. */
    /* The job is counted under its own QOS, and under its partition's QOS if that is another. `in_partition`
     * may be NULL. */
    struct user_usage *user_usage, *in_partition;
    struct held_nodes held, held_in_partition;
    struct job_size size;
    struct maybe predicted_s;
    /* The latest time by which the job will have released everything. */
    int64_t until_ms;
    bool cpus_owed;       /* The job was suspended by preemption, and is to get its CPUs back. */
    bool is_removed;      /* The search for victims has taken the job off its nodes for a trial. */
    uint64_t measured_mb; /* The memory that the job is measured to use, on all its nodes. */
    bool follows_quota;   /* The job reserves no memory, and a quota limits what it may use. */
    struct list_link quota_link;
};

/* A running job that is to be preempted, and how. */
struct victim {
    struct running_job *running;
    enum preempt_mode mode;
    uint32_t grace_s;
};

typedef VECTOR(struct victim) victim_vector;

/* What the planner proposes for one job: where the job starts, or which jobs it preempts. */
struct proposal {
    const struct demand *demand;
    struct placement placement;
    victim_vector victims;
    const struct proposal *next_part; /* Where the next part of a heterogeneous job starts, or NULL. */
};

typedef VECTOR(struct queue *) queue_vector;

enum advice {
    ADVICE_WAIT,
    ADVICE_START,
    ADVICE_PREEMPT, /* The entry is offered again once the victims have been told to leave. */
};

/* Orders the entries of one queue: by priority, then by job id, then by task index. */
bool queue_entry_comes_before(const struct heap_link *a, const struct heap_link *b);

/* planner.c */

struct planner *planner_new(struct inventory *inventory, struct ledger *ledger);
void planner_free(struct planner *planner); /* Every queue must have been released first. */
/* Begins a slice of planning. The caller then calls planner_next until it returns NULL. For each entry, the
 * caller either withdraws the entry, or calls planner_propose and follows the advice. `changed` means that
 * resources may have come free, or that something may have been redefined. */
void planner_begin(struct planner *planner, int64_t now_ms, bool changed);
struct queue_entry *planner_next(struct planner *planner);
/* Tries to start the entry's job, and says what the caller should do. `max_tasks` is how many more of the
 * entry's array tasks may run. */
enum advice planner_propose(struct planner *planner, struct queue_entry *entry, uint32_t max_tasks,
                            struct arena *arena, struct proposal *proposal);
/* Returns when the next slice will have work to do if nothing changes, or an unset value if there is no such
 * time. */
struct maybe planner_next_ms(const struct planner *planner, int64_t now_ms);

void planner_add_running_job(struct planner *planner, struct running_job *running);
void planner_remove_running_job(struct planner *planner, struct running_job *running);
/* Sets the latest time by which the job will have released everything, and whether its CPUs are owed to
 * it. */
void planner_set_end(struct planner *planner, struct running_job *running, int64_t until_ms, bool cpus_owed);
const struct list *planner_running_jobs(const struct planner *planner);
/* Returns a job that was suspended by preemption and can now resume, or NULL. The callback `waits` says
 * whether the preempting job is still waiting for the rest of its resources. */
struct running_job *planner_resumable(const struct planner *planner,
                                      bool (*waits)(void *context, uint64_t job), void *context);
/* Returns whether running jobs are being preempted for the entry's job. */
bool planner_is_preempting(const struct queue_entry *entry);

/* queues.c */

/* Finds or makes the queue for this shape and user. A queue lasts until it has been released as often as it
 * was acquired or retained. */
struct queue *planner_acquire_queue(struct planner *planner, const struct shape *shape,
                                    struct user_usage *user_usage);
/* Does the same for the heterogeneous jobs whose parts belong to these queues. */
struct queue *planner_acquire_het_queue(struct planner *planner, const queue_vector *parts);
struct queue *planner_retain_queue(struct queue *queue);
void planner_release_queue(struct planner *planner, struct queue *queue);
/* Adds `change` to the number of pending and running tasks that belong to the queue. */
void planner_count_tasks(struct queue *queue, int64_t change);
/* Counts the pending and running tasks that name the partition. `scope` chooses whose tasks count: those of
 * the user, those of the user's account, or everybody's. */
uint64_t planner_tasks_in(const struct planner *planner, const char *partition,
                          const struct user_usage *user_usage, enum quota_scope scope);
struct user_usage *planner_user_usage(const struct queue *queue);
/* Returns the usage of the queue's user and account under the partition's QOS. Returns NULL if the partition
 * has no QOS, or has the same QOS as the queue's jobs. */
struct user_usage *planner_user_usage_in(struct planner *planner, const struct queue *queue,
                                         const struct live_partition *partition);
/* Returns the queue's demand in the first of its partitions that could ever run it, or NULL if none could.
 * The demand is valid until the inventory is laid out again. */
const struct demand *planner_demand(struct planner *planner, struct queue *queue);
/* Returns whether any of the queue's partitions could ever run its jobs. If none could, `err` says why the
 * first could not. */
bool planner_check(struct planner *planner, struct queue *queue, struct error *err);
/* Returns how long a job of the queue is predicted to run. */
struct maybe planner_prediction_s(struct planner *planner, struct queue *queue);

/* An entry retains a queue of heterogeneous jobs until the entry is withdrawn. */
void planner_enqueue(struct queue *queue, struct queue_entry *entry);
void planner_withdraw(struct queue_entry *entry); /* Accepts an entry that is in no queue. */
/* Returns whether `one` would be tried before `other`. Both entries must be in queues. */
bool planner_is_ahead(const struct queue_entry *one, const struct queue_entry *other);

/* het_start.c */

/* Returns whether the parts of the queue's heterogeneous jobs could ever run at the same time. Each part must
 * have passed planner_check. */
bool planner_check_together(struct planner *planner, struct queue *queue, int64_t now_ms, struct error *err);

/* queries.c */

/* Lists the quotas that the queue's next job would exceed. The list is empty if the job is within its quotas
 * in any partition that starts jobs. */
void planner_breaches(struct planner *planner, struct queue *queue, int64_t now_ms, struct arena *arena,
                      breach_vector *breaches);
/* Returns why the job of a queued entry has not started. */
enum job_reason planner_reason(struct planner *planner, const struct queue_entry *entry, int64_t now_ms);
/* Returns the reservation that the queue's jobs name, or else the one that they would run into. May return
 * NULL. */
const struct reservation *planner_reservation(struct planner *planner, struct queue *queue, int64_t now_ms);
/* Returns the priority that listings show, and sets its parts in `estimate`. `own` comes from priority_of.
 * `entry` is NULL for a job that is in no queue. */
uint32_t planner_priority(struct planner *planner, struct queue *queue, const struct queue_entry *entry,
                          uint32_t own, int64_t now_ms, struct start_estimate *estimate);
/* Returns whether the entry's job would start now if it had the shape of `queue`. */
bool planner_would_start(struct planner *planner, const struct queue_entry *entry, struct queue *queue,
                         int64_t now_ms);
/* Works out where and when a new job of the queue would start. If no time can be foreseen, `start_ms` is
 * unset, and the proposal shows where the job could run on an idle cluster. Returns false if the job fits
 * nowhere. */
bool planner_try(struct planner *planner, struct queue *queue, int64_t now_ms, struct arena *arena,
                 struct proposal *proposal, struct maybe *start_ms);

/* forecast.c */

/* Returns when the entry's job is expected to start, if that can be foreseen. */
struct maybe planner_expected_start_ms(struct planner *planner, const struct queue_entry *entry,
                                       int64_t now_ms);
