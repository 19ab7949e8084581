/* queries.c: answers what listings and explanations ask about a waiting job. Nothing here changes the
 * plan. */
#include "core/planner/parts.h"

#include "core/planner/nodes_needed.h"
#include "core/policy/priority.h"

enum {
    MAX_INTERVAL_MS = 10 * 1000
};

void planner_breaches(struct planner *planner, struct queue *queue, int64_t now_ms, struct arena *arena,
                      breach_vector *breaches)
{
    queue_refresh(planner, queue);
    if (queue->het) {
        het_start_breaches(planner, queue, now_ms, arena, breaches);
        return;
    }
    vector_each (demand, &queue->class->demands) {
        size_t before = breaches->count;
        if (!partition_starts_jobs(demand->partition))
            continue;
        try_start_quotas(planner, queue, demand, demand_size(demand), 1, now_ms, arena, breaches);
        if (breaches->count == before) {
            breaches->count = 0;
            return;
        }
        breaches->count = before ? before : breaches->count;
    }
}

/* For a heterogeneous job, all the parts must fit. */
static bool place(struct planner *planner, const struct queue *queue, enum capacity_basis basis,
                  bool timeless, int64_t now_ms, struct arena *arena, struct proposal *proposal)
{
    if (queue->het) {
        placed_part_vector parts;
        if (!het_placement_find(&(struct het_search){ planner, queue, basis, now_ms, .timeless = timeless },
                                arena, &parts))
            return false;
        *proposal = het_placement_propose(arena, &parts);
        return true;
    }
    vector_each (demand, &queue->class->demands) {
        struct window window = try_start_window(planner, queue, span_of(now_ms, demand->shortest_time_s));
        window.timeless = timeless;
        *proposal = (struct proposal){ demand };
        if ((basis == CAPACITY_CONFIGURED || partition_starts_jobs(demand->partition)) &&
            placement_find(arena, demand, basis, &window, &proposal->placement))
            return true;
    }
    return false;
}

/* Returns a reservation on the nodes that the job would get if reservations were ignored, or NULL. */
static const struct reservation *in_the_way(struct planner *planner, const struct queue *queue,
                                            enum capacity_basis basis, int64_t now_ms)
{
    for (size_t i = 0; queue->het && i < queue->het->parts.count; i++) {
        const struct reservation *found = in_the_way(planner, queue->het->parts.items[i], basis, now_ms);
        if (found)
            return found;
    }
    AUTO_ARENA struct arena scratch = { 0 };
    struct proposal proposal;
    if (!place(planner, queue, basis, true, now_ms, &scratch, &proposal))
        return NULL;
    vector_each (placed, &proposal.placement) {
        const struct reserved *reserved = capacity_reserved_by(
            proposal.demand, placed->host, span_of(now_ms, proposal.demand->shortest_time_s));
        if (reserved)
            return reserved->record;
    }
    return NULL;
}

static bool waits_for_pool(const struct queue *queue)
{
    for (size_t i = 1; queue->het && i < queue->het->parts.count; i++) {
        if (waits_for_pool(queue->het->parts.items[i]))
            return true;
    }
    vector_each (demand, &queue->class->demands) {
        if (nodes_needed_could_supply(demand))
            return true;
    }
    return false;
}

static enum job_reason diagnose(struct planner *planner, const struct queue *queue, int64_t now_ms)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct proposal unused;
    if (place(planner, queue, CAPACITY_FREE, false, now_ms, &scratch, &unused))
        return REASON_PRIORITY;
    if (place(planner, queue, CAPACITY_USABLE, false, now_ms, &scratch, &unused))
        return REASON_RESOURCES;
    if (!place(planner, queue, CAPACITY_USABLE, true, now_ms, &scratch, &unused))
        return waits_for_pool(queue) ? REASON_RESOURCES : REASON_NODE_UNAVAILABLE;
    const struct reservation *reservation = in_the_way(planner, queue, CAPACITY_USABLE, now_ms);
    if (!reservation)
        return REASON_NODES_CLOSING;
    return reservation->maintenance ? REASON_MAINTENANCE : REASON_NODES_RESERVED;
}

static enum job_reason obstacle_of(const struct queue *queue, int64_t now_ms)
{
    if (!queue->class->demands.count)
        return REASON_PARTITION_CONFIG;
    enum job_reason obstacle = try_start_obstacle(queue, queue->class->demands.items, now_ms);
    vector_each (demand, &queue->class->demands)
        obstacle = try_start_obstacle(queue, demand, now_ms) == REASON_NONE ? REASON_NONE : obstacle;
    return obstacle;
}

static enum job_reason limit_of(struct planner *planner, struct queue *queue, const gres_vector *licenses,
                                int64_t now_ms)
{
    AUTO_ARENA struct arena scratch = { 0 };
    breach_vector breaches = { 0 };
    planner_breaches(planner, queue, now_ms, &scratch, &breaches);
    if (breaches.count)
        return breach_reason(breaches.items);
    return licenses_free_now(planner, licenses) ? REASON_NONE : REASON_LICENSES;
}

/* Every part of a listed job asks for this reason, so all of it is cached. */
static enum job_reason diagnose_parts(struct planner *planner, struct queue *queue, int64_t now_ms)
{
    AUTO_ARENA struct arena scratch = { 0 };
    queue_refresh(planner, queue);
    vector_each (part, &queue->het->parts) {
        if (obstacle_of(*part, now_ms) != REASON_NONE)
            return obstacle_of(*part, now_ms);
    }
    gres_vector licenses = het_start_licenses(queue, &scratch);
    enum job_reason reason = limit_of(planner, queue, &licenses, now_ms);
    reason = reason == REASON_NONE ? diagnose(planner, queue, now_ms) : reason;
    bool never_fits = reason == REASON_NODE_UNAVAILABLE && !place(planner, queue, CAPACITY_CONFIGURED, true,
                                                                  now_ms, &scratch, &(struct proposal){ 0 });
    return never_fits ? REASON_PARTITION_CONFIG : reason;
}

/* A listing asks about thousands of jobs that have only a few shapes, so the reason is cached for each
 * shape. */
static enum job_reason cached_diagnosis(struct planner *planner, struct queue *queue, int64_t now_ms)
{
    struct diagnosis *known = queue->het ? &queue->het->diagnosis : &queue->class->diagnosis;
    uint32_t uid = planner->inventory->has_owners ? queue->user_queues->user_usage->record.uid : 0;
    bool is_fresh = known->epoch == planner->version && known->rate_limit.began_ms == now_ms;
    if (!known->epoch || known->uid != uid ||
        (!is_fresh && rate_limit_allows(&known->rate_limit, now_ms, MAX_INTERVAL_MS))) {
        uint64_t work_before = planner->work;
        enum job_reason reason =
            queue->het ? diagnose_parts(planner, queue, now_ms) : diagnose(planner, queue, now_ms);
        *known = (struct diagnosis){ reason, uid, planner->version, { now_ms, planner->work - work_before } };
    }
    return known->reason;
}

enum job_reason planner_reason(struct planner *planner, const struct queue_entry *entry, int64_t now_ms)
{
    struct queue *queue = entry->queue;
    enum job_reason reason = REASON_NONE;
    if (!queue->het) {
        queue_refresh(planner, queue);
        reason = obstacle_of(queue, now_ms);
        if (reason == REASON_NONE)
            reason = limit_of(planner, queue, &queue->class->shape->resources.licenses, now_ms);
    }
    reason = reason == REASON_NONE ? cached_diagnosis(planner, queue, now_ms) : reason;
    return reason == REASON_RESOURCES && queue_head(queue) != entry ? REASON_PRIORITY : reason;
}

const struct reservation *planner_reservation(struct planner *planner, struct queue *queue, int64_t now_ms)
{
    queue_refresh(planner, queue);
    const struct reserved *own =
        inventory_find_reservation(planner->inventory, queue->class->shape->reservation);
    if (own)
        return own->record;
    enum job_reason reason = diagnose(planner, queue, now_ms);
    if (reason == REASON_PRIORITY)
        return NULL;
    return in_the_way(planner, queue, reason == REASON_RESOURCES ? CAPACITY_FREE : CAPACITY_USABLE, now_ms);
}

uint32_t planner_priority(struct planner *planner, struct queue *queue, const struct queue_entry *entry,
                          uint32_t own, int64_t now_ms, struct start_estimate *estimate)
{
    const struct user_queues *user_queues = queue->user_queues;
    int64_t size_delay_ms = entry ? queue_entry_delay_ms(entry) : queue_size_delay_ms(queue);
    int64_t age_ms = entry ? now_ms - queue_entry_arrival_ms(entry) + size_delay_ms : 0;
    return priority_shown(&planner->inventory->config->policy, own, user_queues->user_usage, age_ms,
                          size_delay_ms, estimate);
}

bool planner_would_start(struct planner *planner, const struct queue_entry *entry, struct queue *queue,
                         int64_t now_ms)
{
    AUTO_ARENA struct arena scratch = { 0 };
    queue_refresh(planner, queue);
    const struct queue_entry *head = queue_head(queue);
    if (head && head != entry && queue_entry_comes_before(&head->link, &entry->link))
        return false;
    /* The job could use the slot that it holds in its present shape, so that slot is released for the
     * trial. */
    bool is_current = planner->generation == planner->inventory->generation;
    struct backfill_slot *own = is_current && queue_head(entry->queue) == entry ? entry->queue->slot : NULL;
    struct backfill_slot *usual = queue->slot;
    if (own)
        backfill_slot_mark_timeline(planner, own, TIMELINE_PLAN, false);
    queue->slot = own;
    bool starts = try_start(planner, queue, now_ms, false, &scratch, &(struct proposal){ 0 }) == TRY_PLACED;
    queue->slot = usual;
    if (own)
        backfill_slot_mark_timeline(planner, own, TIMELINE_PLAN, true);
    return starts && (own || !queue->class->partition_queues->is_stopped);
}

bool planner_try(struct planner *planner, struct queue *queue, int64_t now_ms, struct arena *arena,
                 struct proposal *proposal, struct maybe *start_ms)
{
    struct backfill_slot slot;
    *start_ms = maybe_of(now_ms);
    if (try_start(planner, queue, now_ms, false, arena, proposal) == TRY_PLACED)
        return true;
    start_ms->set = backfill_slot_find(planner, queue, TIMELINE_PLAN, now_ms, arena, &slot, proposal);
    if (start_ms->set) {
        start_ms->value = slot.span.from_ms;
        return true;
    }
    return place(planner, queue, CAPACITY_USABLE, true, now_ms, arena, proposal) ||
           place(planner, queue, CAPACITY_CONFIGURED, true, now_ms, arena, proposal);
}
