/* parts.h: the planner's own records, shared by the files in this folder and by nothing else. */
#pragma once

#include "core/planner/planner.h"
#include "core/policy/quotas.h"

/* Work is counted in nodes looked at, since the core has no clock. Trying a queue counts as this many. */
#define QUEUE_WORK 8

/* Spaces out something that is done again and again, so that it takes a small part of the time. */
struct rate_limit {
    int64_t began_ms;
    uint64_t work; /* Since then. */
};

/* A shape, and what it comes to in each of its partitions. All users' queues of that shape share it. */
struct shape_class {
    struct shape *shape; /* A clone. */
    struct partition_queues *partition_queues;
    size_t references;
    uint64_t generation; /* Of the layout that the demands were worked out from. */
    VECTOR(struct demand) demands;

    /* When it last found no room, so that other users' queues need not look. */
    uint64_t failed_epoch, failed_full_pass, no_slot_round;
    int64_t failed_likely_s;
    /* What the nodes have to do with its waiting. */
    struct diagnosis {
        enum job_reason reason;
        uint32_t uid;
        uint64_t epoch;
        struct rate_limit rate_limit;
    } diagnosis;
};

/* The queues that name the same partitions. */
struct partition_queues {
    struct list_link link;
    char *key;
    size_t references;
    struct heap by_user; /* Those with a queue that is awake. */

    uint64_t generation;
    VECTOR(const struct live_partition *) partitions; /* Those that start jobs. */
    uint32_t tier;

    /* Sleepers, roughly in order. The first few wake with every round, and the rest with a full pass. */
    struct blocked_list {
        struct list queues;
        size_t count;
    } front, back;
    size_t to_unblock; /* Of those at the back, for the full pass that is under way. */
    uint32_t backfill_slots;
    bool is_stopped; /* For this round: its first job waits, and there is no backfill. */
    bool full;       /* For this slice. */
    uint64_t undated_forecast;
};

/* A user's usage's queues in one partition queue set. Fair share moves them all together. */
struct user_queues {
    struct heap_link link;
    struct planner *planner;
    struct partition_queues *partition_queues;
    struct user_usage *user_usage;
    size_t references;
    struct heap queues; /* Those that are awake and have queue entries. */
    uint64_t tasks;     /* Waiting or running. */
    uint64_t waiting;   /* Of them, those that stand in line. */
    int64_t key_ms, delay_ms;
    bool preempts;
    /* A backlog does not grow old, or it would come to outrank every newcomer. Its jobs count from when the
     * user last started one, and the first in line from when the user last started one in its turn. */
    int64_t last_start_ms, last_ordered_start_ms;
    uint64_t blocked_round;
};

struct queue {
    struct heap_link link;
    struct shape_class *class;
    struct user_queues *user_queues;
    size_t references;
    struct heap entries;
    int64_t key_ms, size_delay_ms;
    uint64_t size_delay_version; /* One more than the user's usage's, when the delay was worked out. */

    struct blocked_list *blocked; /* NULL while it is awake. */
    struct list_link blocked_list_link;
    bool is_retry; /* It is tried for news of its own, rather than with a round. */
    uint64_t failed_round, preempted_round;
    int64_t preempted_ms;       /* When victims were last told to make way for its head, or 0. */
    struct backfill_slot *slot; /* In this round. */
    struct maybe kept_since_ms; /* When its head first waited behind jobs with no limit. */
    int64_t slot_start_ms;      /* In the latest round in which it booked, or 0. */
};

/* What a job would take from some moment on. */
struct backfill_slot {
    struct queue *queue;
    struct span span;
    bool has_licenses;
    VECTOR(struct slot_alloc {
        struct host *host;
        struct node_alloc alloc;
    })
    node_allocs;
};

struct planner {
    struct inventory *inventory;
    struct ledger *ledger;
    struct map classes, by_user, queues, partition_queues_by_key;
    struct list all_partition_queues;
    struct list running_jobs;
    size_t node_use_count;
    VECTOR(struct running_job *) suspended;     /* To make way. */
    struct map licenses[TIMELINE_FORECAST + 1]; /* From a name to a timeline. */

    int64_t now_ms;
    uint64_t work, slice_end; /* The count of work at which the slice ends. */
    bool unfinished, has_changed;
    const struct queue *current_queue;
    size_t starts_unranked;
    struct maybe retry_ms; /* When a running job may first be preempted. */

    uint64_t epoch;   /* Room only shrinks within one. */
    uint64_t version; /* Of all that listings show. */
    uint64_t round, full_pass, generation;
    bool round_due, full_pass_due;
    struct rate_limit round_rate_limit, full_pass_rate_limit;
    VECTOR(struct backfill_slot *) backfill_slots;
    struct arena round_arena;

    struct forecast {
        uint64_t number, version;
        uint64_t marked_epoch; /* The timeline has just the running jobs of then. */
        struct rate_limit rate_limit;
        struct map starts; /* From a family and a task to a moment. */
        struct arena arena;
    } forecast;
};

/* planner.c */

/* Whether it may be done again, which is no later than `longest_ms` after it last began. */
bool rate_limit_allows(const struct rate_limit *rate_limit, int64_t now_ms, int64_t longest_ms);

/* queues.c */

struct queue_entry *queue_head(const struct queue *queue); /* Or NULL. */
void queue_refresh(struct planner *planner, struct queue *queue);
void queue_block(struct queue *queue, struct blocked_list *blocked);
void queue_unblock(struct queue *queue);
/* Has a sleeping queue tried in the next slice. */
void queue_retry(struct queue *queue);
int64_t queue_size_delay_ms(struct queue *queue);
void user_queues_follow_policy(struct user_queues *user_queues);
bool user_queues_comes_before(const struct heap_link *a, const struct heap_link *b);
void partition_queues_refresh(struct planner *planner, struct partition_queues *partition_queues);
bool partition_starts_jobs(const struct live_partition *partition);

/* try_start.c: whether one job could start. */

/* How long a job with no limit is likely to take at most. Unlimited for the rest, and where nothing is known.
 */
int64_t try_start_likely_s(const struct queue *queue);
struct window try_start_window(struct planner *planner, const struct queue *queue, struct span span);
/* REASON_NONE if its partition starts jobs and its reservation is there for it. */
enum job_reason try_start_obstacle(const struct queue *queue, const struct demand *demand, int64_t now_ms);
/* Appends the quotas that so many more jobs of that size would exceed. */
void try_start_quotas(struct planner *planner, const struct queue *queue, const struct demand *demand,
                      struct job_size size, uint64_t jobs, int64_t now_ms, struct arena *arena,
                      breach_vector *breaches);
/* Whether nothing but a lack of room could keep the job from starting. */
bool try_start_is_open(struct planner *planner, const struct queue *queue, const struct demand *demand,
                       int64_t now_ms);

enum try_result {
    TRY_NOT_ALLOWED, /* By a quota, a closed partition or its reservation. */
    TRY_NO_CAPACITY,
    TRY_PLACED,
};

/* With `known_full`, it does not look at the nodes. */
enum try_result try_start(struct planner *planner, struct queue *queue, int64_t now_ms, bool known_full,
                          struct arena *arena, struct proposal *proposal);

/* licenses.c */

void licenses_change(struct planner *planner, enum timeline_kind kind, const gres_vector *licenses,
                     struct span span, bool taken);
void licenses_clear(struct planner *planner, enum timeline_kind kind);
bool licenses_free_now(const struct planner *planner, const gres_vector *licenses);
bool licenses_suffice(const struct planner *planner, enum timeline_kind kind, const gres_vector *licenses,
                      struct span span);

/* backfill.c */

/* The earliest start from `from_ms` on that the timeline has room for. False if none can be foreseen. */
bool backfill_slot_find(struct planner *planner, struct queue *queue, enum timeline_kind kind,
                        int64_t from_ms, struct arena *arena, struct backfill_slot *slot,
                        struct proposal *proposal);
void backfill_slot_mark_timeline(struct planner *planner, const struct backfill_slot *slot,
                                 enum timeline_kind kind, bool taken);
/* Protects the head's earliest start for this round. False if the nodes that are up could never run it. */
bool backfill_slots_make(struct planner *planner, struct queue *queue);
void backfill_slots_drop(struct planner *planner);

/* forecast.c */

/* When the queue's head could start if the running jobs end as predicted. */
struct maybe forecast_head_ms(struct planner *planner, struct queue *queue);

/* victims.c */

bool victims_possible(const struct planner *planner);
/* Like try_start, on the CPUs of suspended jobs that the queue's jobs may preempt. */
bool victims_lend(struct planner *planner, struct queue *queue, struct arena *arena,
                  struct proposal *proposal);
/* The running jobs that lose least by making way for up to `jobs` of the queue's. Empty if there are none, or
 * if enough are leaving already. */
victim_vector victims_choose(struct planner *planner, struct queue *queue, uint32_t jobs,
                             struct arena *arena);
