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
/* No backlog gains age while the users who have one hold this part together. */
#define JOINT_PART 0.9

static bool has_backlog(const struct user_queues *user_queues)
{
    return user_queues->waiting > BACKLOG_JOBS && !user_queues->planner->inventory->config->policy.by_arrival;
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
}

void backlog_note_start(const struct queue *queue)
{
    struct user_queues *user_queues = queue->user_queues;
    if (has_backlog(user_queues))
        user_queues->earliest_ms = MAX(user_queues->earliest_ms, queue_head(queue)->since_ms);
}

static struct amounts held_since_last_round(const struct holding *holding)
{
    struct amounts held = holding->running;
    add(&held, holding->ended, 1);
    return held;
}

static double part_of_use(struct amounts part, const struct partition_queues *partition_queues)
{
    struct amounts in_use = held_since_last_round(&partition_queues->holding);
    return MAX((double)part.cpus / (double)MAX(in_use.cpus, 1),
               (double)part.gpus / (double)MAX(in_use.gpus, 1));
}

static void charge(struct user_queues *user_queues, int64_t elapsed_ms)
{
    struct partition_queues *partition_queues = user_queues->partition_queues;
    double own = part_of_use(held_since_last_round(&user_queues->holding), partition_queues),
           joint = part_of_use(partition_queues->of_backlogs, partition_queues);
    double rate = MAX(own / OWN_PART, joint >= JOINT_PART ? 1 : 0);
    int64_t from_ms = MAX(user_queues->earliest_ms, user_queues->oldest_ms);
    user_queues->earliest_ms =
        MIN(from_ms + (int64_t)(rate * (double)elapsed_ms), user_queues->planner->now_ms);
    if (rate >= 1)
        partition_queues->served_backlog_ms =
            MAX(partition_queues->served_backlog_ms, user_queues->earliest_ms);
}

void backlog_charge_all(struct planner *planner)
{
    int64_t elapsed_ms = MAX(planner->now_ms - planner->backlogs_charged_ms, 0);
    planner->backlogs_charged_ms = planner->now_ms;
    list_each (link, &planner->all_partition_queues)
        CONTAINER_OF(link, struct partition_queues, link)->served_backlog_ms = 0;
    map_each (entry, &planner->by_user) {
        const struct user_queues *user_queues = entry->value;
        if (has_backlog(user_queues))
            add(&user_queues->partition_queues->of_backlogs, held_since_last_round(&user_queues->holding), 1);
    }
    map_each (entry, &planner->by_user) {
        struct user_queues *user_queues = entry->value;
        if (has_backlog(user_queues))
            charge(user_queues, elapsed_ms);
        user_queues->holding.ended = (struct amounts){ 0 };
    }
    list_each (link, &planner->all_partition_queues) {
        struct partition_queues *partition_queues = CONTAINER_OF(link, struct partition_queues, link);
        partition_queues->holding.ended = partition_queues->of_backlogs = (struct amounts){ 0 };
    }
}
