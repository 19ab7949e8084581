/* backlog.c: keeps a backlog from gaining age while it is being served.
 *
 * If a backlog aged like other jobs, it would come to outrank every newcomer, and shares would stop counting
 * between two backlogs. If it never aged, each of its jobs would wait behind the whole of a crowded queue. So
 * a backlog loses age only in return for what it holds. */
#include "core/planner/parts.h"

enum {
    BACKLOG_JOBS = 16 /* A user with more waiting jobs than this has a backlog. */
};

/* A backlog gains no age while its user holds this part of what is in use, and loses age above it. */
#define OWN_PART (2.0 / 3)
/* Every backlog loses age while the users who have one hold this part together. */
#define JOINT_PART 0.9
#define YOUNG_MS (INT64_C(86400) * 1000)

static bool has_backlog(const struct user_queues *user_queues)
{
    return user_queues->waiting > BACKLOG_JOBS && !user_queues->planner->inventory->config->policy.by_arrival;
}

/* Shares divide a partition that backlogs fill, and such backlogs are young. In a mixed queue, enforcing
 * shares makes everyone wait longer. */
static bool competes(const struct user_queues *user_queues)
{
    return user_queues->partition_queues->served_backlog_ms && has_backlog(user_queues) &&
           user_queues->planner->now_ms - user_queues->earliest_ms < YOUNG_MS;
}

bool backlog_is_behind(const struct user_queues *user_queues, const struct user_queues *other)
{
    return competes(user_queues) && has_backlog(other) && user_queues->delay_ms > other->delay_ms;
}

bool backlog_is_owed(const struct user_queues *user_queues)
{
    return competes(user_queues) &&
           user_queues->delay_ms < maybe_or(user_queues->partition_queues->last_backlog_delay_ms, INT64_MIN);
}

/* `sign` is 1 or -1. */
static void add(struct amounts *sum, struct amounts part, int sign)
{
    sum->cpus += (uint64_t)sign * part.cpus;
    sum->gpus += (uint64_t)sign * part.gpus;
    sum->memory_bytes += (uint64_t)sign * part.memory_bytes;
}

static struct amounts amounts_of(const struct running_job *running)
{
    return (struct amounts){ .cpus = running->size.cpus,
                             .gpus = running->size.gpus,
                             .memory_bytes = running->size.memory_bytes };
}

void backlog_add_running_job(const struct running_job *running)
{
    struct user_queues *user_queues = running->queue->user_queues;
    add(&user_queues->holding.running, amounts_of(running), 1);
    add(&user_queues->partition_queues->holding.running, amounts_of(running), 1);
}

static void release(struct holding *holding, struct amounts amounts)
{
    add(&holding->running, amounts, -1);
    add(&holding->ended, amounts, 1);
}

void backlog_remove_running_job(const struct running_job *running)
{
    struct user_queues *user_queues = running->queue->user_queues;
    release(&user_queues->holding, amounts_of(running));
    release(&user_queues->partition_queues->holding, amounts_of(running));
}

void backlog_note_arrival(const struct queue_entry *entry)
{
    struct user_queues *user_queues = entry->queue->user_queues;
    user_queues->oldest_ms =
        user_queues->waiting ? MIN(user_queues->oldest_ms, entry->since_ms) : entry->since_ms;
    if (!user_queues->waiting) {
        user_queues->reachable = (struct amounts){ 0 };
        user_queues->is_unconfined = false;
    }
}

void backlog_note_start(struct queue *queue)
{
    struct user_queues *user_queues = queue->user_queues;
    if (!has_backlog(user_queues))
        return;
    user_queues->earliest_ms = MAX(user_queues->earliest_ms, queue_head(queue)->since_ms);
    if (user_queues->is_unconfined)
        return;
    const struct reach *reach = reach_of(user_queues->planner, queue);
    user_queues->is_unconfined = !reach->is_confined;
    user_queues->reachable.cpus = MAX(user_queues->reachable.cpus, reach->total.cpus);
    user_queues->reachable.gpus = MAX(user_queues->reachable.gpus, reach->total.gpus);
}

static struct amounts held_since_last_round(const struct holding *holding)
{
    struct amounts held = holding->running;
    add(&held, holding->ended, 1);
    return held;
}

static double part_of(struct amounts part, struct amounts whole)
{
    return MAX((double)part.cpus / (double)MAX(whole.cpus, 1),
               (double)part.gpus / (double)MAX(whole.gpus, 1));
}

static bool is_confined(const struct user_queues *user_queues)
{
    return user_queues->reachable.cpus && !user_queues->is_unconfined;
}

/* What the confined backlogs hold together, for each partition and size of reach. */
struct confined_sums {
    struct map by_reach;
    struct arena arena;
};

static struct amounts *confined_sum(struct confined_sums *sums, const struct user_queues *user_queues)
{
    const uint64_t key[] = { (uintptr_t)user_queues->partition_queues, user_queues->reachable.cpus,
                             user_queues->reachable.gpus };
    struct amounts *sum = map_get(&sums->by_reach, key, sizeof key);
    if (!sum) {
        sum = arena_copy(&sums->arena, &(struct amounts){ 0 }, sizeof *sum);
        map_put(&sums->by_reach, key, sizeof key, sum);
    }
    return sum;
}

/* Returns how fast a backlog's arrival moves. At 1 it gains no age. */
static double rate_of(struct amounts own, struct amounts joint, struct amounts whole)
{
    return (part_of(joint, whole) >= JOINT_PART ? 1 : MIN(part_of(own, whole), 1)) / OWN_PART;
}

static void count_backlog(const struct user_queues *user_queues, struct confined_sums *sums)
{
    struct partition_queues *partition_queues = user_queues->partition_queues;
    struct amounts held = held_since_last_round(&user_queues->holding);
    add(&partition_queues->of_backlogs, held, 1);
    if (is_confined(user_queues))
        add(confined_sum(sums, user_queues), held, 1);
    if (held.cpus)
        partition_queues->last_backlog_delay_ms = maybe_of(
            MAX(maybe_or(partition_queues->last_backlog_delay_ms, INT64_MIN), user_queues->delay_ms));
}

static void charge(struct user_queues *user_queues, struct confined_sums *sums, int64_t elapsed_ms)
{
    struct partition_queues *partition_queues = user_queues->partition_queues;
    struct amounts held = held_since_last_round(&user_queues->holding);
    double rate =
        rate_of(held, partition_queues->of_backlogs, held_since_last_round(&partition_queues->holding));
    bool fills_partition = rate >= 1;
    if (is_confined(user_queues))
        rate = MAX(rate, rate_of(held, *confined_sum(sums, user_queues), user_queues->reachable));
    int64_t from_ms = MAX(user_queues->earliest_ms, user_queues->oldest_ms);
    user_queues->earliest_ms =
        MIN(from_ms + (int64_t)(rate * (double)elapsed_ms), user_queues->planner->now_ms);
    if (fills_partition)
        partition_queues->served_backlog_ms =
            MAX(partition_queues->served_backlog_ms, user_queues->earliest_ms);
}

void backlog_charge_all(struct planner *planner)
{
    struct confined_sums sums = { 0 };
    int64_t elapsed_ms = MAX(planner->now_ms - planner->backlogs_charged_ms, 0);
    planner->backlogs_charged_ms = planner->now_ms;
    list_each (link, &planner->all_partition_queues) {
        struct partition_queues *partition_queues = CONTAINER_OF(link, struct partition_queues, link);
        partition_queues->served_backlog_ms = 0;
        partition_queues->last_backlog_delay_ms.set = false;
    }
    map_each (entry, &planner->by_user) {
        if (has_backlog(entry->value))
            count_backlog(entry->value, &sums);
    }
    map_each (entry, &planner->by_user) {
        struct user_queues *user_queues = entry->value;
        if (has_backlog(user_queues))
            charge(user_queues, &sums, elapsed_ms);
        user_queues->holding.ended = (struct amounts){ 0 };
    }
    list_each (link, &planner->all_partition_queues) {
        struct partition_queues *partition_queues = CONTAINER_OF(link, struct partition_queues, link);
        partition_queues->holding.ended = partition_queues->of_backlogs = (struct amounts){ 0 };
    }
    map_free(&sums.by_reach, NULL);
    arena_free(&sums.arena);
}
