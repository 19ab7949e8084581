#include "controller/requests/stats_report.h"

#include "controller/loop/reply.h"
#include "controller/loop/request_queue.h"
#include "controller/loop/stats.h"
#include "controller/requests/privacy.h"
#include "os/clock.h"
#include "wire/maintenance_requests.h"

enum {
    USERS_LISTED = 25
};

static struct spread spread_of(const struct histogram *histogram)
{
    return (struct spread){ histogram->count,
                            histogram->sum,
                            histogram->last,
                            histogram_percentile(histogram, 50),
                            histogram_percentile(histogram, 99),
                            histogram->max };
}

static int busier_first(const void *a, const void *b)
{
    return COMPARE(((const struct request_totals *)b)->busy_us, ((const struct request_totals *)a)->busy_us);
}

void stats_report_handle(struct peer *peer, const struct message *message)
{
    struct controller *controller = peer->controller;
    struct live_stats *stats = controller->stats;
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
        .connections = peers_all(controller)->count,
        .agents = peers_agents(controller)->count,
        .deferred_requests = request_queue_length(controller),
        .damaged_records = store_damaged_count(controller->store),
        .pass_us = spread_of(&stats->pass_us),
        .planning_us = spread_of(&stats->planning_us),
        .commit_us = spread_of(&stats->commit_us),
        .commit_writes = spread_of(&stats->commit_writes),
    };
    AUTO_ARENA struct arena arena = { 0 };
    map_each (entry, &stats->users) {
        const struct request_totals *totals = entry->value;
        if (!privacy_hides(peer, ASPECT_USE, totals->uid, NULL))
            arena_push(&arena, &reply.users, *totals);
    }
    vector_sort(&reply.users, busier_first);
    reply.users.count = MIN(reply.users.count, USERS_LISTED);
    peer_reply(peer, MSG_STATS, &reply);
}
