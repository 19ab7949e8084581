/* parts.h: the planner's private structs, which only the files in this folder use. planner.h has a drawing of
 * how they nest. */
#pragma once

#include "core/planner/planner.h"
#include "core/policy/quotas.h"

/* The core has no clock, so the planner measures its work in nodes examined. Trying one queue counts as this
 * many nodes. */
#define QUEUE_WORK 8

/* Spaces out a repeated task in proportion to its cost, so that the task takes only a small part of the
 * controller's time. */
struct rate_limit {
    int64_t began_ms;
    uint64_t work; /* The work done since the task last began. */
};

/* What some running jobs hold. */
struct holding {
    struct amounts running;
    struct amounts ended; /* What was held by the jobs that have ended since the last round began. */
};

/* The nodes that could run a shape's jobs. */
struct reach {
    uint64_t generation;
    host_set *hosts;
    struct amounts total; /* The CPUs and GPUs of those nodes. */
    bool wants_gpus;
    bool is_confined; /* Some node of the partitions is left out. For GPU jobs, only nodes with GPUs count. */
};

/* A shape, with its demand in each of its partitions. All users' queues of the shape share one class. */
struct shape_class {
    struct shape *shape; /* The class owns this copy. */
    struct partition_queues *partition_queues;
    struct backfill_kind *kind;
    size_t references;
    uint64_t generation; /* The inventory's generation when the demands were worked out. */
    VECTOR(struct demand) demands;
    struct tally *tally;
    struct reach reach; /* Read this through reach_of, which works it out when it is first needed. */

    /* These record when a job of this shape last found no capacity or no backfill slot, so that other users'
     * queues need not repeat the search. A job that is likely to run for less than `failed_likely_s` might
     * still fit. */
    uint64_t failed_epoch, failed_full_pass, no_slot_round;
    int64_t failed_likely_s;
    /* A cache of why the nodes cannot run this shape now. */
    struct diagnosis {
        enum job_reason reason;
        uint32_t uid;
        uint64_t epoch;
        struct rate_limit rate_limit;
    } diagnosis;
};

/* All the queues whose jobs name the same list of partitions. */
struct partition_queues {
    struct list_link link;
    char *key;
    size_t references;
    struct heap by_user; /* The user_queues that have at least one unblocked queue. */

    uint64_t generation;
    VECTOR(const struct live_partition *) partitions; /* The partitions of the list that start jobs. */
    uint32_t tier;

    /* The blocked queues, roughly in order of priority. Every round unblocks the front list, and only a full
     * pass unblocks the back list. */
    struct blocked_list {
        struct list queues;
        size_t count;
    } front, back;
    size_t to_unblock; /* How many queues of the back list the current full pass has yet to unblock. */
    /* Jobs that want GPUs and jobs that do not seldom wait for the same thing, so each kind has its own
     * slots. */
    struct backfill_kind {
        uint32_t slots;       /* How many slots this round has given to queues of the kind. */
        struct heap shortest; /* The unblocked queues of the kind, by predicted run time. */
        struct heap wide;     /* Those of them that need over half of the partition, by arrival. */
        uint64_t wide_round;  /* The last round that looked for a wide job to start. */
    } cpu_jobs, gpu_jobs;
    /* What the running jobs hold, and how much of that belongs to users who have a backlog. */
    struct holding holding;
    struct amounts of_backlogs;
    /* The latest `earliest_ms` of the backlogs that gain no age at present, or 0 if there is none. */
    int64_t served_backlog_ms;
    /* The largest `delay_ms` of the users who have a backlog and running jobs. */
    struct maybe last_backlog_delay_ms;
    size_t het_queues; /* How many of the queues are of heterogeneous jobs. */
    bool is_stopped;   /* The first job waits and backfill is off, so no other job is tried in this round. */
    bool full;         /* The partitions have no free CPU, so no job is tried in this slice. */
    /* The number of the last forecast that could not date a job that has a slot. That forecast dates no later
     * job without a time limit either. */
    uint64_t undated_forecast;
};

/* One user's queues within a partition_queues, for one account and QOS. Fair share moves them all
 * together. */
struct user_queues {
    struct heap_link link;
    struct planner *planner;
    struct partition_queues *partition_queues;
    struct user_usage *user_usage;
    size_t references;
    struct heap queues; /* The queues that are unblocked and not empty. */
    uint64_t tasks;     /* The number of pending and running tasks. */
    uint64_t waiting;   /* How many of those tasks are in a queue. */
    /* `key_ms` orders the heap: it is when the user's first job counts as having arrived. `delay_ms` is the
     * part of that time which comes from fair share and the QOS. */
    int64_t key_ms, delay_ms;
    bool preempts;
    struct holding holding;
    /* The user's jobs count as having arrived no earlier than this. backlog.c moves it. */
    int64_t earliest_ms;
    int64_t oldest_ms; /* None of the user's waiting jobs arrived before this. */
    /* The largest reach of the jobs that the user's backlog has started. */
    struct amounts reachable;
    bool is_unconfined; /* One of those jobs could use the whole partition. */
    /* The last round in which one of these queues was blocked for lack of capacity. */
    uint64_t blocked_round;
};

/* What only a queue of heterogeneous jobs has. */
struct het_queue {
    queue_vector parts; /* The ordinary queue of each part's shape. No part waits there. */
    struct diagnosis diagnosis;
};

/* One user's pending jobs of one shape. */
struct queue {
    struct heap_link link;
    struct shape_class *class;
    struct user_queues *user_queues;
    /* NULL for ordinary jobs. Otherwise `class` and `user_queues` are those of the first part. */
    struct het_queue *het;
    size_t references;
    struct heap entries;
    struct list running_jobs; /* The jobs that waited here and now run. */
    /* `key_ms` orders the heap: it is when the head counts as having arrived, including the delay for its
     * size. */
    int64_t key_ms, size_delay_ms;
    int64_t length_s; /* The predicted run time, which orders the heap `shortest`. */
    double part;      /* The fraction of its partition that a job needs. */
    struct heap_link shortest_link, wide_link;
    /* One more than the user's count of ended jobs when `size_delay_ms` was worked out. The delay rests on a
     * prediction, which each ended job changes. */
    uint64_t size_delay_version;

    struct blocked_list *blocked; /* The list that holds the queue, or NULL if the queue is not blocked. */
    struct list_link blocked_list_link;
    bool is_retry; /* The queue was unblocked by a change to the queue itself, and not by a round. */
    uint64_t failed_round, preempted_round;
    int64_t preempted_ms;       /* When jobs were last preempted for the queue's head, or 0. */
    struct backfill_slot *slot; /* The head's slot in this round, or NULL. */
    struct maybe kept_since_ms; /* When the head first had to wait behind jobs with no time limit. */
    int64_t slot_start_ms;      /* The start of the head's latest slot, or 0 if that slot had no date. */
};

/* The resources and the span of time that are set aside for a blocked job, so that later jobs cannot delay
 * it. */
struct backfill_slot {
    struct queue *queue;
    struct span span;
    bool has_licenses;
    VECTOR(struct slot_alloc {
        struct host *host;
        struct node_alloc alloc;
    })
    node_allocs;
    struct backfill_slot *next_part; /* The slot of a heterogeneous job's next part, or NULL. */
};

struct planner {
    struct inventory *inventory;
    struct ledger *ledger;
    struct job_mix *mix;
    struct ranking *ranking;
    struct map classes, by_user, queues, partition_queues_by_key;
    struct list all_partition_queues;
    struct list running_jobs;
    struct map
        running_parts; /* Maps the id of each running part of a heterogeneous job to its running_job. */
    size_t node_use_count;
    size_t predicted_jobs;                      /* How many running jobs have a predicted run time. */
    VECTOR(struct running_job *) suspended;     /* The jobs that were suspended by preemption. */
    struct map licenses[TIMELINE_FORECAST + 1]; /* Each maps a licence's name to its timeline. */

    int64_t now_ms;
    uint64_t work, slice_end; /* The slice ends when `work` reaches `slice_end`. */
    /* `unfinished` means that another slice has work to do. `has_changed` means that a queue's head has
     * changed, so that a new round is needed. */
    bool unfinished, has_changed;
    /* The queue whose head planner_next returned last. */
    const struct queue *current_queue;
    /* How many jobs have started since the users were last ranked. */
    size_t starts_unranked;
    /* When a job may first be preempted, may first have a slot, or stops waiting for switches, so that a new
     * round is due. */
    struct maybe retry_ms;

    /* Within one epoch, capacity only shrinks, so a search that has failed would fail again. */
    uint64_t epoch;
    uint64_t version; /* Grows with every change that a listing could show. */
    uint64_t round, full_pass, generation;
    int64_t backlogs_charged_ms;
    bool round_due, full_pass_due;
    struct rate_limit round_rate_limit, full_pass_rate_limit;
    VECTOR(struct backfill_slot *) backfill_slots;
    struct arena round_arena;

    struct forecast {
        uint64_t number, version;
        /* In this epoch, the forecast's timelines hold the running jobs and nothing else. */
        uint64_t marked_epoch;
        struct rate_limit rate_limit;
        struct map starts; /* Maps an entry's family and task to its expected start. */
        struct arena arena;
    } forecast;
};

/* planner.c */

/* Returns whether the task may run again. The wait ends at most `longest_ms` after the task last began. */
bool rate_limit_allows(const struct rate_limit *rate_limit, int64_t now_ms, int64_t longest_ms);

/* queues.c */

struct queue_entry *queue_head(const struct queue *queue); /* Returns NULL for an empty queue. */
/* Brings the queue's demands up to date with the inventory. */
void queue_refresh(struct planner *planner, struct queue *queue);
void queue_block(struct queue *queue, struct blocked_list *blocked);
void queue_unblock(struct queue *queue);
/* Unblocks the queue so that the next slice tries it, without waiting for a round. */
void queue_retry(struct queue *queue);
int64_t queue_size_delay_ms(struct queue *queue);
/* Returns the largest fraction of any of the partition's resources that `amounts` come to. */
double queue_part_of_partition(const struct queue *queue, const struct amounts *amounts);
/* Returns how far the entry is moved back for its size. That is never beyond a backlog that is being served,
 * because the delay is meant to make way for smaller jobs, and not for a backlog. */
int64_t queue_entry_delay_ms(const struct queue_entry *entry);
/* Returns when the entry counts as having arrived, before fair share, the QOS and its own priority. */
int64_t queue_entry_arrival_ms(const struct queue_entry *entry);
/* Returns the time that orders the entry against other users' jobs. */
int64_t queue_entry_key_ms(const struct queue_entry *entry);
/* Moves the user's queues to where the user's fair share and QOS now put them. */
void user_queues_follow_policy(struct user_queues *user_queues);
bool user_queues_comes_before(const struct heap_link *a, const struct heap_link *b);
void partition_queues_refresh(struct planner *planner, struct partition_queues *partition_queues);
bool partition_starts_jobs(const struct live_partition *partition);

/* backlog.c */

void backlog_add_running_job(const struct running_job *running);
void backlog_remove_running_job(const struct running_job *running);
/* Call this before the entry is counted as waiting. */
void backlog_note_arrival(const struct queue_entry *entry);
/* Notes that the queue's head is about to start, and that no job of its user that is ahead of it waits. */
void backlog_note_start(struct queue *queue);
/* These two hold only for a young backlog in a partition that backlogs fill. The first returns whether fair
 * share puts it behind the other user's backlog. */
bool backlog_is_behind(const struct user_queues *user_queues, const struct user_queues *other);
/* Returns whether fair share puts the backlog ahead of another that has running jobs. */
bool backlog_is_owed(const struct user_queues *user_queues);
/* Takes from each backlog the age that its user's running jobs have cost it since the last call. */
void backlog_charge_all(struct planner *planner);

/* reach.c */

const struct reach *reach_of(struct planner *planner, struct queue *queue);
/* Returns whether the queue's jobs could use every node that the other queue's jobs could. */
bool reach_covers(struct planner *planner, struct queue *queue, struct queue *other);

/* try_start.c */

/* For a job with no time limit, returns the longest that it is likely to run. Returns an unlimited time for a
 * job that has a limit, or whose user has no history. */
int64_t try_start_likely_s(const struct queue *queue);
/* Returns when the queue's head stops waiting for its --switches, or 0 if it does not wait for any. */
int64_t try_start_switches_until_ms(const struct planner *planner, const struct queue *queue);
struct window try_start_window(struct planner *planner, const struct queue *queue, struct span span);
/* Returns REASON_NONE if the demand's partition starts jobs, and any reservation that the job names is active
 * and open to it. Otherwise returns the reason for waiting. */
enum job_reason try_start_obstacle(const struct queue *queue, const struct demand *demand, int64_t now_ms);
/* Appends the quotas that `jobs` more jobs of this size would exceed. */
void try_start_quotas(struct planner *planner, const struct queue *queue, const struct demand *demand,
                      struct job_size size, uint64_t jobs, int64_t now_ms, struct arena *arena,
                      breach_vector *breaches);
/* Returns whether only a lack of capacity could keep the job from starting. */
bool try_start_is_open(struct planner *planner, const struct queue *queue, const struct demand *demand,
                       int64_t now_ms);

enum try_result {
    TRY_NOT_ALLOWED, /* A quota, a closed partition or the job's reservation forbids the start. */
    TRY_NO_CAPACITY,
    TRY_PLACED,
};

/* Tries to place the queue's head now, in each of its partitions in turn. With `known_full`, the nodes are
 * taken to have no capacity, and are not examined. */
enum try_result try_start(struct planner *planner, struct queue *queue, int64_t now_ms, bool known_full,
                          struct arena *arena, struct proposal *proposal);

/* Tries to place a job now in one partition. */
enum try_result try_start_in(struct planner *planner, const struct queue *queue, struct demand demand,
                             int64_t now_ms, struct arena *arena, struct proposal *proposal);
/* Cuts the time limit so that the job ends with its reservation. The limit is never cut to a node's end time,
 * because a job is requeued when its node ends, whereas a time limit would end it for good. */
void try_start_cut_to_reservation(struct demand *demand, int64_t now_ms);
/* Returns whether a job could stay within all of these quotas on the right nodes. */
bool try_start_can_avoid(const breach_vector *breaches);

/* het_placement.c */

/* One part of a heterogeneous job on the fewest nodes, and for the shortest time, that the part accepts. */
struct placed_part {
    const struct demand *asked; /* The part's demand in the partition that was chosen. */
    struct demand demand;
    struct window window;
    struct placement placement;
};

typedef VECTOR(struct placed_part) placed_part_vector;

struct het_search {
    struct planner *planner;
    const struct queue *queue;
    enum capacity_basis basis;
    int64_t at_ms;
    /* These three are as in struct window. A NULL `work` means the planner's. */
    enum timeline_kind kind;
    bool timeless;
    uint64_t *work;
};

/* Finds nodes for every part of the queue's head, so that no two parts have a node in common. */
bool het_placement_find(const struct het_search *search, struct arena *arena, placed_part_vector *parts);
struct proposal het_placement_propose(struct arena *arena, const placed_part_vector *parts);
/* Returns a copy of the queue that has the shape and the user of one part, and the head and the slot of the
 * whole job. The copy is only for reading, by functions that judge one ordinary job. */
struct queue het_placement_view(const struct queue *queue, size_t part);
/* Takes the hosts out of the demand's choices. Returns false if the demand requires one of them. */
bool het_placement_exclude(struct arena *arena, struct demand *demand, const host_set *hosts);
void het_placement_mark(const struct placement *placement, host_set *hosts, bool member);

/* het_start.c */

/* Returns the part's demand in the first partition where try_start_obstacle finds nothing, or NULL. */
const struct demand *het_start_demand(struct planner *planner, const struct queue *part, int64_t now_ms);
/* Appends the quotas that the parts would exceed together. */
void het_start_breaches(struct planner *planner, const struct queue *queue, int64_t now_ms,
                        struct arena *arena, breach_vector *breaches);
/* Returns the licences of all the parts. A name may be listed more than once. */
gres_vector het_start_licenses(const struct queue *queue, struct arena *arena);
/* These two are try_start_is_open and try_start for all of the parts together. */
bool het_start_is_open(struct planner *planner, const struct queue *queue, int64_t now_ms);
enum try_result het_start_try(struct planner *planner, const struct queue *queue, int64_t now_ms,
                              struct arena *arena, struct proposal *proposal);
/* Works like het_placement_find, and also requires that the licences of all the parts suffice. */
bool het_start_place(const struct het_search *search, struct arena *arena, placed_part_vector *parts);

/* licenses.c */

void licenses_change(struct planner *planner, enum timeline_kind kind, const gres_vector *licenses,
                     struct span span, bool taken);
void licenses_clear(struct planner *planner, enum timeline_kind kind);
bool licenses_free_now(const struct planner *planner, const gres_vector *licenses);
bool licenses_suffice(const struct planner *planner, enum timeline_kind kind, const gres_vector *licenses,
                      struct span span);

/* backfill.c */

/* Finds the earliest slot on the timeline that begins at `from_ms` or later. Returns false if no start can be
 * foreseen. */
bool backfill_slot_find(struct planner *planner, struct queue *queue, enum timeline_kind kind,
                        int64_t from_ms, struct arena *arena, struct backfill_slot *slot,
                        struct proposal *proposal);
void backfill_slot_mark_timeline(struct planner *planner, const struct backfill_slot *slot,
                                 enum timeline_kind kind, bool taken);
/* Protects the earliest start of the queue's head for this round. Returns false if the nodes that are up
 * could never run the job. */
bool backfill_slots_make(struct planner *planner, struct queue *queue);
void backfill_slots_drop(struct planner *planner);

/* backfill_order.c */

void backfill_kind_init(struct backfill_kind *kind);
void backfill_kind_free(struct backfill_kind *kind);
/* Adds the queue to the heaps of its kind, moves it there, or removes it, as `is_ready` says. */
void backfill_order_place(struct queue *queue, bool is_ready);
/* Returns whether this round has a slot left for the queue's head. */
bool backfill_order_has_slots(struct planner *planner, struct queue *queue);
/* Returns the queue to try when `first` is next by priority. That is `first`, or a queue that may pass it. */
struct queue *backfill_order_choose(struct planner *planner, struct queue *first);

/* forecast.c */

/* Returns when the queue's head could start if the running jobs end as predicted. */
struct maybe forecast_head_ms(struct planner *planner, struct queue *queue);

/* victims.c */

bool victims_possible(const struct planner *planner);
/* Works like try_start, but may also use the CPUs of suspended jobs that the queue's jobs are allowed to
 * preempt. */
bool victims_lend(struct planner *planner, struct queue *queue, struct arena *arena,
                  struct proposal *proposal);
/* Chooses the running jobs whose preemption loses the least work and makes room for up to `jobs` of the
 * queue's jobs. The list is empty if no such jobs exist, or if enough jobs are already leaving. */
victim_vector victims_choose(struct planner *planner, struct queue *queue, uint32_t jobs,
                             struct arena *arena);
