/* planner.h: which of the jobs that are free to start should go next, and where. It proposes, and changes no
 * job.
 *
 * One user's jobs of one shape stand in one queue, and only its head is ever tried. A head that cannot start
 * books its earliest start, which no job behind it may delay, and its queue sleeps. A new round drops the
 * backfill slots and wakes the sleepers. Where that is cheap it follows every change; where it is not, rounds
 * are spaced out in proportion to their cost, and in between only new queues and those of ended jobs are
 * tried.
 */
#pragma once

#include "base/heap.h"
#include "core/planner/placement.h"

struct user_usage;
struct ledger;
struct planner;
struct queue;

/* A job's place in line. The job owns it, and must withdraw it before changing it. */
struct queue_entry {
    struct heap_link link;
    uint32_t priority;
    uint32_t task, task_count;
    uint64_t family;
    int64_t since_ms;
    struct queue *queue; /* Where it stands, or NULL. */
};

/* A running job, as the planner sees it. */
struct running_job {
    struct list_link link;
    const struct job *job;
    struct node_use *node_uses; /* One for each node allocation. */
    struct queue *queue;        /* The one that it came from. */
    struct user_usage *user_usage, *in_partition;
    struct job_size size;
    struct maybe predicted_s;
    int64_t until_ms;
    bool cpus_owed;       /* It is suspended to make way. */
    bool is_removed;      /* While victims are being chosen. */
    uint64_t measured_mb; /* What its node uses are measured to use. */
    bool follows_quota;   /* It reserves no memory, and a quota limits what it may use. */
    struct list_link quota_link;
};

struct victim {
    struct running_job *running;
    enum preempt_mode mode;
    uint32_t grace_s;
};

typedef VECTOR(struct victim) victim_vector;

struct proposal {
    const struct demand *demand;
    struct placement placement;
    victim_vector victims;
};

enum advice {
    ADVICE_WAIT,
    ADVICE_START,
    ADVICE_PREEMPT, /* Once the victims have been told, the queue entry comes up again. */
};

/* The order within a queue. */
bool queue_entry_comes_before(const struct heap_link *a, const struct heap_link *b);

/* planner.c */

struct planner *planner_new(struct inventory *inventory, struct ledger *ledger);
void planner_free(struct planner *planner); /* Every queue must have been released. */
/* A slice of planning: begin, then for each queue entry that planner_next gives, either withdraw it or call
 * planner_propose and do as it advises. `changed` says that something may have come free or been redefined.
 */
void planner_begin(struct planner *planner, int64_t now_ms, bool changed);
struct queue_entry *planner_next(struct planner *planner);
/* `max_tasks` is how many more of the queue entry's tasks may run. */
enum advice planner_propose(struct planner *planner, struct queue_entry *entry, uint32_t max_tasks,
                            struct arena *arena, struct proposal *proposal);
/* When a slice would next find work, though nothing changes. */
struct maybe planner_next_ms(const struct planner *planner, int64_t now_ms);

void planner_add_running_job(struct planner *planner, struct running_job *running);
void planner_remove_running_job(struct planner *planner, struct running_job *running);
/* When the job will have let go of everything at the latest. */
void planner_set_term(struct planner *planner, struct running_job *running, int64_t until_ms, bool cpus_owed);
const struct list *planner_running_jobs(const struct planner *planner);
/* A job that was suspended to make way and can now go on, or NULL. `waits` says whether the job that it made
 * way for is still gathering what it needs. */
struct running_job *planner_resumable(const struct planner *planner,
                                      bool (*waits)(void *context, uint64_t job), void *context);
/* Whether way is being made for the queue entry's job. */
bool planner_is_preempting(const struct queue_entry *entry);

/* queues.c */

/* The queue lasts until it is released as often as it was acquired or retained. */
struct queue *planner_acquire_queue(struct planner *planner, const struct shape *shape,
                                    struct user_usage *user_usage);
struct queue *planner_retain_queue(struct queue *queue);
void planner_release_queue(struct planner *planner, struct queue *queue);
/* The live tasks that belong in the queue have become so many more, or fewer. */
void planner_count_tasks(struct queue *queue, int64_t change);
/* The live tasks that name the partition, of the user's usage's user, of its account, or of all. */
uint64_t planner_tasks_in(const struct planner *planner, const char *partition,
                          const struct user_usage *user_usage, enum quota_scope scope);
struct user_usage *planner_user_usage(const struct queue *queue);
/* The same user and account under the partition's QOS, or NULL if that adds nothing. */
struct user_usage *planner_user_usage_in(struct planner *planner, const struct queue *queue,
                                         const struct live_partition *partition);
/* How the shape would run in the first of its partitions that could run it, or NULL.
 * It is valid until the inventory is laid out again. */
const struct demand *planner_demand(struct planner *planner, struct queue *queue);
/* Whether any of them could, and if not, why the first could not. */
bool planner_check(struct planner *planner, struct queue *queue, struct error *err);
struct maybe planner_prediction_s(struct planner *planner, struct queue *queue);

void planner_enter(struct queue *queue, struct queue_entry *entry);
void planner_withdraw(struct queue_entry *entry); /* Accepts one that stands nowhere. */
/* For two queue entries that stand in line. */
bool planner_is_ahead(const struct queue_entry *one, const struct queue_entry *other);

/* queries.c */

/* The quotas that the queue's next job would exceed in every partition that is open to it. */
void planner_breaches(struct planner *planner, struct queue *queue, int64_t now_ms, struct arena *arena,
                      breach_vector *breaches);
/* Why a queue entry that stands in a queue has not been proposed. */
enum job_reason planner_reason(struct planner *planner, const struct queue_entry *entry, int64_t now_ms);
/* The reservation that the queue's jobs name, or would run into. May be NULL. */
const struct reservation *planner_reservation(struct planner *planner, struct queue *queue, int64_t now_ms);
/* The figure that listings show. Sets the start estimate's parts. `entry` is NULL for a job that is not in
 * line. */
uint32_t planner_priority(struct planner *planner, struct queue *queue, const struct queue_entry *entry,
                          uint32_t own, int64_t now_ms, struct start_estimate *estimate);
/* Whether the queue entry's job would start now if it belonged in `queue`. */
bool planner_would_start(struct planner *planner, const struct queue_entry *entry, struct queue *queue,
                         int64_t now_ms);
/* Where and when a new job of the queue would start, or where it could on an idle cluster. False if nowhere.
 */
bool planner_try(struct planner *planner, struct queue *queue, int64_t now_ms, struct arena *arena,
                 struct proposal *proposal, struct maybe *start_ms);

/* forecast.c */

struct maybe planner_expected_start_ms(struct planner *planner, const struct queue_entry *entry,
                                       int64_t now_ms);
