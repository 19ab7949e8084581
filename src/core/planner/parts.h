/* parts.h: the planner's own records, shared by the files in this folder and by nothing else. */
#pragma once

#include "core/planner/planner.h"
#include "core/policy/quotas.h"

/* Work is counted in nodes looked at, since the core has no clock. Trying a queue counts as this many. */
#define QUEUE_WORK 8

/* Spaces out something that is done again and again, so that it takes a small part of the time. */
struct pace {
    int64_t began_ms;
    uint64_t work; /* Since then. */
};

/* A shape, and what it comes to in each of its partitions. All users' queues of that shape share it. */
struct mould {
    struct shape *shape; /* A clone. */
    struct lane *lane;
    size_t users;
    uint64_t generation; /* Of the layout that the demands were worked out from. */
    VECTOR(struct demand) demands;

    /* When it last found no room, so that other users' queues need not look. */
    uint64_t failed_epoch, failed_full_pass, unbookable_round;
    int64_t failed_likely_s;
    /* What the nodes have to do with its waiting. */
    struct diagnosis {
        enum job_reason reason;
        uint32_t uid;
        uint64_t epoch;
        struct pace pace;
    } diagnosis;
};

/* The queues that name the same partitions. */
struct lane {
    struct list_link link;
    char *key;
    size_t users;
    struct heap lines; /* Those with a queue that is awake. */

    uint64_t generation;
    VECTOR(const struct live_partition *) partitions; /* Those that start jobs. */
    uint32_t tier;

    /* Sleepers, roughly in order. The first few wake with every round, and the rest with a full pass. */
    struct bed {
        struct list queues;
        size_t count;
    } front, back;
    size_t to_wake; /* Of those at the back, for the full pass that is under way. */
    uint32_t bookings;
    bool barred; /* For this round: its first job waits, and there is no backfill. */
    bool full;   /* For this slice. */
    uint64_t stuck_forecast;
};

/* A claimant's queues in one lane. Fair share moves them all together. */
struct line {
    struct heap_link link;
    struct planner *planner;
    struct lane *lane;
    struct claimant *claimant;
    size_t users;
    struct heap queues; /* Those that are awake and have queue entries. */
    uint64_t tasks;     /* Waiting or running. */
    uint64_t waiting;   /* Of them, those that stand in line. */
    int64_t key_ms, delay_ms;
    bool preempts;
    /* A backlog does not grow old, or it would come to outrank every newcomer. Its jobs count from when the
     * user last started one, and the first in line from when the user last started one in its turn. */
    int64_t served_ms, led_ms;
    uint64_t blocked_round;
};

struct queue {
    struct heap_link link;
    struct mould *mould;
    struct line *line;
    size_t users;
    struct heap entries;
    int64_t key_ms, size_delay_ms;
    uint64_t lessons; /* One more than the claimant's, when the delay was worked out. */

    struct bed *bed; /* NULL while it is awake. */
    struct list_link bed_link;
    bool roused; /* It is tried for news of its own, rather than with a round. */
    uint64_t failed_round, preempted_round;
    int64_t preempted_ms;       /* When victims were last told to make way for its head, or 0. */
    struct booking *booking;    /* In this round. */
    struct maybe kept_since_ms; /* When its head first waited behind jobs with no limit. */
    int64_t booked_ms;          /* In the latest round in which it booked, or 0. */
};

/* What a job would take from some moment on. */
struct booking {
    struct queue *queue;
    struct span span;
    bool has_licenses;
    VECTOR(struct booked_alloc {
        struct host *host;
        struct node_alloc alloc;
    })
    node_allocs;
};

struct planner {
    struct inventory *inventory;
    struct ledger *ledger;
    struct map moulds, lines, queues, lanes_by_key;
    struct list lanes;
    struct list charges;
    size_t holding_count;
    VECTOR(struct charge *) suspended;       /* To make way. */
    struct map licenses[CHART_FORECAST + 1]; /* From a name to a timeline. */

    int64_t now_ms;
    uint64_t work, slice_end; /* The count of work at which the slice ends. */
    bool unfinished, disturbed;
    const struct queue *serving;
    size_t starts_unranked;
    struct maybe wake_ms; /* When a running job may first be preempted. */

    uint64_t epoch;   /* Room only shrinks within one. */
    uint64_t version; /* Of all that listings show. */
    uint64_t round, full_pass, generation;
    bool round_due, full_pass_due;
    struct pace round_pace, full_pass_pace;
    VECTOR(struct booking *) bookings;
    struct arena round_arena;

    struct forecast {
        uint64_t number, version;
        uint64_t charted_epoch; /* The chart has just the running jobs of then. */
        struct pace pace;
        struct map starts; /* From a family and a task to a moment. */
        struct arena arena;
    } forecast;
};

/* planner.c */

/* Whether it may be done again, which is no later than `longest_ms` after it last began. */
bool pace_allows(const struct pace *pace, int64_t now_ms, int64_t longest_ms);

/* queues.c */

struct queue_entry *queue_head(const struct queue *queue); /* Or NULL. */
void queue_refresh(struct planner *planner, struct queue *queue);
void queue_sleep(struct queue *queue, struct bed *bed);
void queue_wake(struct queue *queue);
/* Has a sleeping queue tried in the next slice. */
void queue_rouse(struct queue *queue);
int64_t queue_size_delay_ms(struct queue *queue);
void line_follow_policy(struct line *line);
bool line_comes_before(const struct heap_link *a, const struct heap_link *b);
void lane_refresh(struct planner *planner, struct lane *lane);
bool partition_starts_jobs(const struct live_partition *partition);

/* attempts.c: whether one job could start. */

/* How long a job with no limit is likely to take at most. Unlimited for the rest, and where nothing is known.
 */
int64_t attempt_likely_s(const struct queue *queue);
struct window attempt_window(struct planner *planner, const struct queue *queue, struct span span);
/* REASON_NONE if its partition starts jobs and its reservation is there for it. */
enum job_reason attempt_gate(const struct queue *queue, const struct demand *demand, int64_t now_ms);
/* Appends the quotas that so many more jobs of that size would exceed. */
void attempt_quotas(struct planner *planner, const struct queue *queue, const struct demand *demand,
                    struct bulk bulk, uint64_t jobs, int64_t now_ms, struct arena *arena,
                    breach_vector *breaches);
/* Whether nothing but a lack of room could keep the job from starting. */
bool attempt_is_open(struct planner *planner, const struct queue *queue, const struct demand *demand,
                     int64_t now_ms);

enum attempt {
    ATTEMPT_BARRED, /* By a quota, a closed partition or its reservation. */
    ATTEMPT_NO_ROOM,
    ATTEMPT_PLACED,
};

/* With `known_full`, it does not look at the nodes. */
enum attempt attempt_start(struct planner *planner, struct queue *queue, int64_t now_ms, bool known_full,
                           struct arena *arena, struct proposal *proposal);

/* licenses.c */

void licenses_change(struct planner *planner, enum chart chart, const gres_vector *licenses, struct span span,
                     bool taken);
void licenses_clear(struct planner *planner, enum chart chart);
bool licenses_free_now(const struct planner *planner, const gres_vector *licenses);
bool licenses_suffice(const struct planner *planner, enum chart chart, const gres_vector *licenses,
                      struct span span);

/* bookings.c */

/* The earliest start from `from_ms` on that the chart has room for. False if none can be foreseen. */
bool booking_find(struct planner *planner, struct queue *queue, enum chart chart, int64_t from_ms,
                  struct arena *arena, struct booking *booking, struct proposal *proposal);
void booking_chart(struct planner *planner, const struct booking *booking, enum chart chart, bool taken);
/* Protects the head's earliest start for this round. False if the nodes that are up could never run it. */
bool bookings_make(struct planner *planner, struct queue *queue);
void bookings_drop(struct planner *planner);

/* forecast.c */

/* When the queue's head could start if the running jobs end as predicted. */
struct maybe forecast_head_ms(struct planner *planner, struct queue *queue);

/* victims.c */

bool victims_possible(const struct planner *planner);
/* Like attempt_start, on the CPUs of suspended jobs that the queue's jobs may preempt. */
bool victims_lend(struct planner *planner, struct queue *queue, struct arena *arena,
                  struct proposal *proposal);
/* The running jobs that lose least by making way for up to `jobs` of the queue's. Empty if there are none, or
 * if enough are leaving already. */
victim_vector victims_choose(struct planner *planner, struct queue *queue, uint32_t jobs,
                             struct arena *arena);
