#include "controller/controller.h"

#include "os/clock.h"
#include "wire/upkeep_requests.h"

enum {
    USERS_LISTED = 25
};

void vitals_reset(struct vital_signs *signs, int64_t now_ms)
{
    map_free(&signs->users, free);
    *signs = (struct vital_signs){ .since_ms = now_ms };
}

void vitals_count_request(struct vital_signs *signs, uint32_t uid, int64_t busy_us)
{
    struct request_totals *totals = map_get_id(&signs->users, uid);
    if (!totals)
        map_put_id(&signs->users, uid, totals = xcalloc(1, sizeof *totals));
    *totals = (struct request_totals){ uid, totals->count + 1, totals->busy_us + (uint64_t)busy_us };
}

void vitals_count_events(struct vital_signs *signs, const struct event_list *list)
{
    vector_each (event, &list->events) {
        if (event->state == JOB_RUNNING)
            signs->started++;
        else if (event->state == JOB_COMPLETED)
            signs->completed++;
        else if (event->state == JOB_CANCELLED)
            signs->cancelled++;
        else if (job_state_is_final(event->state) && event->state != JOB_REQUEUED)
            signs->failed++;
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

void vitals_handle(struct peer *peer, const struct message *message)
{
    struct controller *controller = peer->controller;
    struct vital_signs *signs = &controller->signs;
    bool reset = ((const struct vitals_request *)message->body)->reset;
    if (reset && !peer->caller.is_operator) {
        peer_refuse(peer,
                    &(struct error){ ERR_PERMISSION, "only an operator may reset the figures; ask one" });
        return;
    }
    if (reset)
        vitals_reset(signs, clock_wall_ms());
    struct job_counts counts = core_job_counts(controller->core);
    struct vitals reply = {
        .now_ms = clock_wall_ms(),
        .since_ms = signs->since_ms,
        .pending = counts.pending,
        .running = counts.running,
        .submitted = signs->submitted,
        .started = signs->started,
        .completed = signs->completed,
        .cancelled = signs->cancelled,
        .failed = signs->failed,
        .connections = controller->peers.count,
        .agents = controller->agents.count,
        .deferred_requests = controller->turns.waiting,
        .damaged_records = store_damaged_count(controller->store),
        .pass_us = spread_of(&signs->pass_us),
        .planning_us = spread_of(&signs->planning_us),
        .commit_us = spread_of(&signs->commit_us),
        .commit_writes = spread_of(&signs->commit_writes),
    };
    AUTO_ARENA struct arena arena = { 0 };
    map_each (entry, &signs->users)
        arena_push(&arena, &reply.users, *(struct request_totals *)entry->value);
    vector_sort(&reply.users, busier_first);
    reply.users.count = MIN(reply.users.count, USERS_LISTED);
    peer_reply(peer, MSG_VITALS, &reply);
}
