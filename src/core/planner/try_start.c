/* try_start.c: decides whether one job could start now. The job's partition, reservation and quotas must
 * allow the start, and the nodes must have the capacity. */
#include "core/planner/parts.h"

#include "core/planner/switches.h"
#include "core/policy/prediction.h"

/* This margin is added to every prediction before the planner relies on it. */
enum {
    MARGIN_S = 60
};

int64_t try_start_likely_s(const struct queue *queue)
{
    const struct demand *demand = queue->class->demands.items;
    if (!queue->class->demands.count || demand->time_limit_s < DURATION_UNLIMITED)
        return DURATION_UNLIMITED;
    return maybe_or(prediction_of(&queue->user_queues->user_usage->record, demand->total.cpus,
                                  demand->time_limit_s),
                    DURATION_UNLIMITED) +
           MARGIN_S;
}

int64_t try_start_switches_until_ms(const struct planner *planner, const struct queue *queue)
{
    int64_t wait_ms = switches_wait_ms(&planner->inventory->config->network, &queue->class->shape->resources);
    return wait_ms ? wait_ms + (queue_head(queue) ? queue_head(queue)->since_ms : planner->now_ms) : 0;
}

struct window try_start_window(struct planner *planner, const struct queue *queue, struct span span)
{
    /* A host does not record for which job it keeps resources back. So a job that has a slot ignores
     * everything that is kept back, rather than be blocked by its own part. */
    return (struct window){ .uid = queue->user_queues->user_usage->record.uid,
                            .span = span,
                            .likely_until_ms = span.from_ms + 1000 * try_start_likely_s(queue),
                            .round = queue->slot ? 0 : planner->round,
                            .work = &planner->work,
                            .ranking = planner->ranking,
                            .max_switches = span.from_ms < try_start_switches_until_ms(planner, queue)
                                                ? queue->class->shape->resources.max_switches
                                                : 0 };
}

enum job_reason try_start_obstacle(const struct queue *queue, const struct demand *demand, int64_t now_ms)
{
    if (!partition_starts_jobs(demand->partition))
        return demand->partition->settings.state == PARTITION_DOWN ? REASON_PARTITION_DOWN
                                                                   : REASON_PARTITION_INACTIVE;
    if (!demand->reservation)
        return REASON_NONE;
    const struct reserved *own = inventory_find_reservation(demand->inventory, demand->reservation);
    const struct usage_record *owner = &queue->user_queues->user_usage->record;
    if (!own || !reservation_admits(own->record, owner->uid, owner->account))
        return REASON_RESERVATION_GONE;
    bool is_on =
        reservation_is_active(own->record, now_ms) && reservation_is_active(own->record, now_ms + 1000);
    return is_on ? REASON_NONE : REASON_RESERVATION;
}

void try_start_quotas(struct planner *planner, const struct queue *queue, const struct demand *demand,
                      struct job_size size, uint64_t jobs, int64_t now_ms, struct arena *arena,
                      breach_vector *breaches)
{
    const struct quota_question question = { ON_START,
                                             queue->user_queues->user_usage,
                                             planner_user_usage_in(planner, queue, demand->partition),
                                             size,
                                             jobs,
                                             now_ms };
    quotas_check(&question, arena, breaches);
}

static breach_vector breaches_of(struct planner *planner, const struct queue *queue,
                                 const struct demand *demand, struct job_size size, int64_t now_ms,
                                 struct arena *arena)
{
    breach_vector breaches = { 0 };
    try_start_quotas(planner, queue, demand, size, 1, now_ms, arena, &breaches);
    return breaches;
}

bool try_start_can_avoid(const breach_vector *breaches)
{
    vector_each (breach, breaches) {
        if (!breach->is_avoidable)
            return false;
    }
    return true;
}

bool try_start_is_open(struct planner *planner, const struct queue *queue, const struct demand *demand,
                       int64_t now_ms)
{
    AUTO_ARENA struct arena scratch = { 0 };
    return try_start_obstacle(queue, demand, now_ms) == REASON_NONE &&
           !breaches_of(planner, queue, demand, demand_size(demand), now_ms, &scratch).count;
}

static bool place(struct planner *planner, const struct queue *queue, const struct demand *demand,
                  struct span span, struct arena *arena, struct placement *placement)
{
    struct window window = try_start_window(planner, queue, span);
    const gres_vector *licenses = &demand->asked->licenses;
    return licenses_free_now(planner, licenses) && licenses_suffice(planner, TIMELINE_PLAN, licenses, span) &&
           placement_find(arena, demand, CAPACITY_UNCLAIMED, &window, placement);
}

/* Places the job. If the job has a --time-min, its time limit is cut just enough to end before the next slot
 * or reservation. */
static bool place_in_time(struct planner *planner, const struct queue *queue, struct demand *demand,
                          int64_t now_ms, struct arena *arena, struct placement *placement)
{
    if (place(planner, queue, demand, span_of(now_ms, demand->time_limit_s), arena, placement))
        return true;
    int64_t fits_s = demand->shortest_time_s, too_long_s = demand->time_limit_s;
    if (fits_s >= too_long_s || !place(planner, queue, demand, span_of(now_ms, fits_s), arena, placement))
        return false;
    for (struct placement longer; too_long_s - fits_s > 60;) {
        int64_t middle_s = fits_s + MAX((too_long_s - fits_s) / 120, 1) * 60;
        if (place(planner, queue, demand, span_of(now_ms, middle_s), arena, &longer)) {
            fits_s = middle_s;
            *placement = longer;
        } else {
            too_long_s = middle_s;
        }
    }
    demand->time_limit_s = fits_s;
    return true;
}

void try_start_cut_to_reservation(struct demand *demand, int64_t now_ms)
{
    int64_t end_ms =
        demand->reservation
            ? reservation_end_ms(inventory_find_reservation(demand->inventory, demand->reservation)->record)
            : NEVER_MS;
    if (end_ms < NEVER_MS)
        demand->time_limit_s = MIN(demand->time_limit_s, (end_ms - now_ms) / 1000);
}

/* Checks the quotas again for the actual placement, which may be larger than the job's minimum. */
static bool affordable(struct planner *planner, const struct queue *queue, const struct demand *demand,
                       const struct placement *placement, int64_t now_ms)
{
    AUTO_ARENA struct arena scratch = { 0 };
    breach_vector breaches =
        breaches_of(planner, queue, demand, demand_size_as_placed(demand, placement), now_ms, &scratch);
    if (breaches.count && try_start_can_avoid(&breaches))
        breaches = breaches_of(planner, queue, demand, demand_size_in_detail(&scratch, demand, placement),
                               now_ms, &scratch);
    return !breaches.count;
}

/* Removes from the set the hosts on which the job could cause the breach. A quota on nodes may have room for
 * some of the new nodes in `tried`. */
static void avoid(const struct inventory *inventory, const struct breach *breach,
                  const struct placement *tried, host_set *hosts)
{
    const struct quota *quota = &breach->quota;
    host_set_each (host, inventory, hosts) {
        if (quota->measure == MEASURE_NODES)
            host_set_put(hosts, host, map_get_text(&breach->sum->nodes, host_name(host)));
        else if (quota->gpu_type)
            host_set_put(hosts, host, !gres_count(&host->hardware->gres, "gpu", quota->gpu_type));
    }
    uint64_t room = quota->measure == MEASURE_NODES ? quota->max - MIN(breach->used, quota->max) : 0;
    vector_each (placed, tried) {
        if (room && !map_get_text(&breach->sum->nodes, host_name(placed->host))) {
            host_set_put(hosts, placed->host, true);
            room--;
        }
    }
}

/* Returns the demand with only the nodes on which the job avoids the breaches. */
static struct demand narrowed(struct arena *arena, const struct demand *demand, const breach_vector *breaches,
                              const struct placement *tried)
{
    struct demand narrow = *demand;
    narrow.choices.count = narrow.choices.capacity = 0;
    narrow.choices.items = NULL;
    vector_each (choice, &demand->choices) {
        host_set *hosts = arena_copy(arena, *choice, demand->inventory->set_words * sizeof *hosts);
        vector_each (breach, breaches)
            avoid(demand->inventory, breach, tried, hosts);
        for (size_t i = 0; i < demand->inventory->set_words; i++)
            hosts[i] &= (*choice)[i];
        arena_push(arena, &narrow.choices, hosts);
    }
    return narrow;
}

enum try_result try_start_in(struct planner *planner, const struct queue *queue, struct demand demand,
                             int64_t now_ms, struct arena *arena, struct proposal *proposal)
{
    try_start_cut_to_reservation(&demand, now_ms);
    if (!place_in_time(planner, queue, &demand, now_ms, arena, &proposal->placement))
        return TRY_NO_CAPACITY;
    if (!affordable(planner, queue, &demand, &proposal->placement, now_ms)) {
        demand.wanted_nodes = demand.min_nodes;
        if (!place_in_time(planner, queue, &demand, now_ms, arena, &proposal->placement) ||
            !affordable(planner, queue, &demand, &proposal->placement, now_ms))
            return TRY_NOT_ALLOWED;
    }
    proposal->demand = arena_copy(arena, &demand, sizeof demand);
    return TRY_PLACED;
}

/* Tries a job that is within its quotas only on some nodes. If it cannot start now, it waits for the quotas,
 * and so gets no backfill slot. */
static enum try_result try_start_avoiding(struct planner *planner, const struct queue *queue,
                                          const struct demand *demand, const breach_vector *breaches,
                                          int64_t now_ms, struct arena *arena, struct proposal *proposal)
{
    enum try_result result = try_start_in(planner, queue, *demand, now_ms, arena, proposal);
    if (result == TRY_NOT_ALLOWED)
        result = try_start_in(planner, queue, narrowed(arena, demand, breaches, &proposal->placement), now_ms,
                              arena, proposal);
    return result == TRY_PLACED ? TRY_PLACED : TRY_NOT_ALLOWED;
}

enum try_result try_start(struct planner *planner, struct queue *queue, int64_t now_ms, bool known_full,
                          struct arena *arena, struct proposal *proposal)
{
    enum try_result best = TRY_NOT_ALLOWED;
    queue_refresh(planner, queue);
    if (queue->het)
        return het_start_try(planner, queue, now_ms, arena, proposal);
    proposal->next_part = NULL;
    vector_each (demand, &queue->class->demands) {
        if (best == TRY_PLACED || try_start_obstacle(queue, demand, now_ms) != REASON_NONE)
            continue;
        breach_vector breaches = breaches_of(planner, queue, demand, demand_size(demand), now_ms, arena);
        enum try_result result = TRY_NOT_ALLOWED;
        if (!breaches.count)
            result =
                known_full ? TRY_NO_CAPACITY : try_start_in(planner, queue, *demand, now_ms, arena, proposal);
        else if (!known_full && try_start_can_avoid(&breaches))
            result = try_start_avoiding(planner, queue, demand, &breaches, now_ms, arena, proposal);
        best = MAX(best, result);
    }
    return best;
}
