#include "controller/controller.h"

#include "os/clock.h"
#include "wire/maintenance_requests.h"

enum {
    USERS_LISTED = 25
};

void stats_reset(struct live_stats *stats, int64_t now_ms)
{
    map_free(&stats->users, free);
    *stats = (struct live_stats){ .since_ms = now_ms };
}

void stats_count_request(struct live_stats *stats, uint32_t uid, int64_t busy_us)
{
    struct request_totals *totals = map_get_id(&stats->users, uid);
    if (!totals)
        map_put_id(&stats->users, uid, totals = xcalloc(1, sizeof *totals));
    *totals = (struct request_totals){ uid, totals->count + 1, totals->busy_us + (uint64_t)busy_us };
}

void stats_count_events(struct live_stats *stats, const struct event_list *list)
{
    vector_each (event, &list->events) {
        if (event->state == JOB_RUNNING)
            stats->started++;
        else if (event->state == JOB_COMPLETED)
            stats->completed++;
        else if (event->state == JOB_CANCELLED)
            stats->cancelled++;
        else if (job_state_is_final(event->state) && event->state != JOB_REQUEUED)
            stats->failed++;
    }
}

static struct spread spread_of(const struct histogram *histogram)
{
    return (struct spread){ histogram->count,
                            histogram->sum,
                            histogram->last,
                            histogram_percentile(histogram, 50),
                            histogram_percentile(histogram, 99),
                            histogram->most };
}

static int busier_first(const void *a, const void *b)
{
    return COMPARE(((const struct request_totals *)b)->busy_us, ((const struct request_totals *)a)->busy_us);
}

void stats_handle(struct peer *peer, const struct message *message)
{
    struct controller *controller = peer->controller;
    struct live_stats *stats = &controller->stats;
    bool reset = ((const struct stats_request *)message->body)->reset;
    if (reset && !peer->caller.is_operator) {
        peer_refuse(peer,
                    &(struct error){ ERR_PERMISSION, "only an operator may reset the figures; ask one" });
        return;
    }
    if (reset)
        stats_reset(stats, clock_wall_ms());
    struct job_counts counts = core_job_counts(controller->core);
    struct stats reply = {
        .now_ms = clock_wall_ms(),
        .since_ms = stats->since_ms,
        .pending = counts.pending,
        .running = counts.running,
        .submitted = stats->submitted,
        .started = stats->started,
        .completed = stats->completed,
        .cancelled = stats->cancelled,
        .failed = stats->failed,
        .connections = controller->peers.count,
        .agents = controller->agents.count,
        .deferred_requests = controller->request_queue.waiting,
        .damaged_records = store_damaged_count(controller->store),
        .pass_us = spread_of(&stats->pass_us),
        .planning_us = spread_of(&stats->planning_us),
        .commit_us = spread_of(&stats->commit_us),
        .commit_writes = spread_of(&stats->commit_writes),
    };
    AUTO_ARENA struct arena arena = { 0 };
    map_each (entry, &stats->users)
        arena_push(&arena, &reply.users, *(struct request_totals *)entry->value);
    vector_sort(&reply.users, busier_first);
    reply.users.count = MIN(reply.users.count, USERS_LISTED);
    peer_reply(peer, MSG_STATS, &reply);
}
