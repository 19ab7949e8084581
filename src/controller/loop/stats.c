#include "controller/loop/stats.h"

#include "wire/maintenance_requests.h"

void stats_open(struct controller *controller)
{
    controller->stats = xcalloc(1, sizeof *controller->stats);
    controller->stats->since_ms = controller->start_ms;
}

void stats_close(struct controller *controller)
{
    map_free(&controller->stats->users, free);
    free(controller->stats);
}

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
