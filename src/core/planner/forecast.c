/* forecast.c: estimates when waiting jobs will start. The first jobs in the queues are placed, in order, on a
 * timeline on which every job lasts as long as predicted. The forecast is built only when a listing asks for
 * it. */
#include "core/planner/parts.h"

#include "core/policy/prediction.h"

enum {
    MAX_WORK = 50000,
    MAX_NODE_USES = 20000, /* With more node uses or queues than this, only backfill slots give dates. */
    MAX_QUEUES = 20000,
    FRESH_MS = 1000,
    MAX_INTERVAL_MS = 10 * 1000,
};

/* A cursor points to an entry by its index in its queue's heap. The entry's children in the heap come after
 * it, so they get cursors once it has been placed. */
struct cursor {
    struct heap_link link;
    struct queue *queue;
    size_t index;
    int64_t *previous_start_ms; /* The start of the previous job of the same queue. */
};

static const struct queue_entry *queue_entry_at(const struct cursor *cursor)
{
    return CONTAINER_OF(cursor->queue->entries.links.items[cursor->index], struct queue_entry, link);
}

static bool cursor_comes_before(const struct heap_link *a, const struct heap_link *b)
{
    return planner_is_ahead(queue_entry_at(CONTAINER_OF(a, struct cursor, link)),
                            queue_entry_at(CONTAINER_OF(b, struct cursor, link)));
}

static void add_cursor(struct arena *arena, struct heap *cursors, struct cursor cursor)
{
    if (cursor.index < cursor.queue->entries.links.count)
        heap_place(cursors, &((struct cursor *)arena_copy(arena, &cursor, sizeof cursor))->link);
}

static void mark_running_jobs(struct planner *planner, int64_t now_ms)
{
    licenses_clear(planner, TIMELINE_FORECAST);
    vector_each (host, &planner->inventory->places)
        host_clear_timeline(*host, TIMELINE_FORECAST);
    list_each (link, &planner->running_jobs) {
        const struct running_job *running = CONTAINER_OF(link, struct running_job, link);
        int64_t start_ms = now_ms - job_elapsed_ms(running->job, now_ms);
        int64_t end_ms = prediction_end_ms(start_ms, running->predicted_s, running->until_ms, now_ms);
        licenses_change(planner, TIMELINE_FORECAST, &running->queue->class->shape->resources.licenses,
                        (struct span){ 0, end_ms }, true);
        for (size_t i = 0; i < running->job->allocation->node_allocs.count; i++) {
            if (running->node_uses[i].host)
                node_use_mark_timeline(&running->node_uses[i], TIMELINE_FORECAST, end_ms, true);
        }
    }
    planner->work += planner->inventory->places.count + 4 * planner->node_use_count;
}

struct maybe forecast_head_ms(struct planner *planner, struct queue *queue)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct backfill_slot slot = { 0 };
    /* Without predictions, the forecast knows no more than the plan, which has found no date. */
    if (!planner->predicted_jobs || planner->node_use_count > MAX_NODE_USES)
        return (struct maybe){ 0 };
    if (planner->forecast.marked_epoch != planner->epoch)
        mark_running_jobs(planner, planner->now_ms);
    planner->forecast.marked_epoch = planner->epoch;
    bool found = backfill_slot_find(planner, queue, TIMELINE_FORECAST, planner->now_ms, &scratch, &slot,
                                    &(struct proposal){ 0 });
    return (struct maybe){ found, slot.span.from_ms };
}

/* Puts the queue's next job on the forecast's timeline, and returns its start. */
static struct maybe forecast_next_job(struct planner *planner, struct queue *queue, int64_t from_ms)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct backfill_slot slot;
    struct proposal proposal;
    struct partition_queues *partition_queues = queue->class->partition_queues;
    const struct demand *demand = planner_demand(planner, queue);
    planner->work += UINT64_C(8) * QUEUE_WORK;
    bool is_kept_back = demand && demand->time_limit_s >= DURATION_UNLIMITED &&
                        partition_queues->undated_forecast == planner->forecast.number;
    if (is_kept_back ||
        !backfill_slot_find(planner, queue, TIMELINE_FORECAST, from_ms, &scratch, &slot, &proposal)) {
        partition_queues->undated_forecast =
            queue->slot ? planner->forecast.number : partition_queues->undated_forecast;
        return (struct maybe){ 0 };
    }
    int64_t lasts_s = maybe_or(planner_prediction_s(planner, queue), proposal.demand->time_limit_s);
    for (struct backfill_slot *part = &slot; part; part = part->next_part)
        part->span = span_of(slot.span.from_ms, MAX(lasts_s, 1));
    backfill_slot_mark_timeline(planner, &slot, TIMELINE_FORECAST, true);
    return maybe_of(slot.span.from_ms);
}

/* Forecasts each task of the entry. Returns false once the queue's later jobs cannot be dated. */
static bool forecast_entry(struct planner *planner, const struct cursor *cursor, uint64_t work_end)
{
    const struct queue_entry *entry = queue_entry_at(cursor);
    struct forecast *forecast = &planner->forecast;
    for (uint32_t task = 0; task < entry->task_count && planner->work < work_end; task++) {
        struct maybe start_ms = forecast_next_job(planner, cursor->queue, *cursor->previous_start_ms);
        *cursor->previous_start_ms = maybe_or(start_ms, NEVER_MS);
        if (!start_ms.set)
            return false;
        const uint64_t key[] = { entry->family, entry->task };
        if (task == 0)
            map_put(&forecast->starts, key, sizeof key,
                    arena_copy(&forecast->arena, &start_ms.value, sizeof(int64_t)));
    }
    return true;
}

static void build_forecast(struct planner *planner, int64_t now_ms)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct heap cursors = { .comes_before = cursor_comes_before };
    mark_running_jobs(planner, now_ms);
    planner->forecast.marked_epoch = 0;
    map_each (entry, &planner->queues) {
        struct cursor first = { .queue = entry->value,
                                .previous_start_ms = arena_copy(&scratch, &now_ms, sizeof now_ms) };
        add_cursor(&scratch, &cursors, first);
    }
    planner->work += 2 * planner->queues.count;
    for (uint64_t work_end = planner->work + MAX_WORK; heap_first(&cursors) && planner->work < work_end;) {
        struct cursor *cursor = CONTAINER_OF(heap_first(&cursors), struct cursor, link);
        heap_remove(&cursors, &cursor->link);
        bool goes_on = forecast_entry(planner, cursor, work_end);
        for (size_t child = 1; goes_on && child <= 2; child++)
            add_cursor(&scratch, &cursors,
                       (struct cursor){
                           { 0 }, cursor->queue, 2 * cursor->index + child, cursor->previous_start_ms });
    }
    heap_free(&cursors);
}

static void refresh(struct planner *planner, int64_t now_ms)
{
    struct forecast *forecast = &planner->forecast;
    bool is_fresh =
        forecast->version == planner->version && llabs(now_ms - forecast->rate_limit.began_ms) < FRESH_MS;
    if (is_fresh || !rate_limit_allows(&forecast->rate_limit, now_ms, MAX_INTERVAL_MS))
        return;
    uint64_t work_before = planner->work;
    map_free(&forecast->starts, NULL);
    arena_free(&forecast->arena);
    forecast->number++;
    inventory_lay_out(planner->inventory);
    if (planner->node_use_count <= MAX_NODE_USES && planner->queues.count <= MAX_QUEUES)
        build_forecast(planner, now_ms);
    forecast->version = planner->version;
    forecast->rate_limit = (struct rate_limit){ now_ms, planner->work - work_before };
}

struct maybe planner_expected_start_ms(struct planner *planner, const struct queue_entry *entry,
                                       int64_t now_ms)
{
    refresh(planner, now_ms);
    const uint64_t key[] = { entry->family, entry->task };
    const int64_t *start_ms = map_get(&planner->forecast.starts, key, sizeof key);
    if (start_ms)
        return maybe_of(MAX(*start_ms, now_ms));
    const struct queue *queue = entry->queue;
    return (struct maybe){ queue->slot && queue->slot_start_ms && queue_head(queue) == entry,
                           MAX(queue->slot_start_ms, now_ms) };
}
