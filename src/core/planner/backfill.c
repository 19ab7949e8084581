/* backfill.c: finds a blocked job's earliest start on a timeline, and sets the resources aside so that later
 * jobs cannot delay that start. */
#include "core/planner/parts.h"

enum {
    /* A search samples about this many of the moments at which the job's nodes change. */
    MOMENTS_SAMPLED = 512,
    MOMENTS_SCANNED = 8, /* This many moments are tried one by one, and the rest by doubling and bisection. */
    /* Predictions let jobs pass a blocked job for this many times JobSizeDelay. */
    PREDICTION_TIMEOUT_FACTOR = 3,
};

typedef VECTOR(int64_t) moment_vector;

struct search {
    struct planner *planner;
    const struct queue *queue;
    const struct demand *demand;
    enum timeline_kind kind;
    int64_t from_ms;
    struct arena *arena;
    moment_vector moments;
};

static void note_moment(struct search *search, int64_t at_ms)
{
    if (at_ms >= search->from_ms && at_ms < NEVER_MS)
        arena_push(search->arena, &search->moments, at_ms);
}

/* Notes every `stride`th change of the timeline. `*skipped` carries the count over from one timeline to the
 * next. */
static void note_changes(struct search *search, const struct timeline *timeline, size_t stride,
                         size_t *skipped)
{
    for (; *skipped < timeline->levels.count; *skipped += stride)
        note_moment(search, timeline->levels.items[*skipped].from_ms);
    *skipped -= timeline->levels.count;
}

/* Every job holds a CPU, so the CPUs' timelines include every moment at which another resource changes. */
static void note_hosts(struct search *search, const host_set *hosts)
{
    const struct inventory *inventory = search->planner->inventory;
    size_t changes = 0, skipped = 0;
    int64_t last_ms = 0;
    host_set_each (host, inventory, hosts) {
        const struct timeline *cpus = &host->timelines[search->kind][TRACK_CPUS];
        changes += cpus->levels.count;
        for (size_t i = cpus->levels.count; i-- > 0 && cpus->levels.items[i].from_ms > last_ms;)
            last_ms = cpus->levels.items[i].from_ms < NEVER_MS ? cpus->levels.items[i].from_ms : last_ms;
        search->planner->work++;
    }
    host_set_each (host, inventory, hosts)
        note_changes(search, &host->timelines[search->kind][TRACK_CPUS], changes / MOMENTS_SAMPLED + 1,
                     &skipped);
    note_moment(search, last_ms);
}

/* Notes when the demand's licences change, and adds the nodes that it could use to `hosts`. */
static void note_demand(struct search *search, const struct demand *demand, host_set *hosts)
{
    vector_each (choice, &demand->choices) {
        for (size_t i = 0; demand->required.count < demand->max_nodes && i < demand->inventory->set_words;
             i++)
            hosts[i] |= (*choice)[i];
    }
    vector_each (host, &demand->required)
        host_set_put(hosts, *host, true);
    vector_each (license, &demand->asked->licenses) {
        const struct timeline *timeline =
            map_get_text(&search->planner->licenses[search->kind], license->name);
        if (timeline)
            note_changes(search, timeline, 1, &(size_t){ 0 });
    }
}

static int compare_moments(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void gather_moments(struct search *search)
{
    note_moment(search, search->from_ms);
    /* The previous slot's start is always tried, so that sampling never makes a slot later. */
    note_moment(search, search->queue->slot_start_ms);
    note_moment(search, try_start_switches_until_ms(search->planner, search->queue));
    host_set *hosts = inventory_new_set(search->planner->inventory, search->arena);
    note_demand(search, search->demand, hosts);
    for (size_t i = 0; search->queue->het && i < search->queue->het->parts.count; i++) {
        vector_each (demand, &search->queue->het->parts.items[i]->class->demands)
            note_demand(search, demand, hosts);
    }
    note_hosts(search, hosts);
    vector_each (reserved, &search->demand->inventory->reservations)
        note_moment(search, reservation_next_start_ms(reserved->record, search->from_ms) +
                                1000 * reserved->record->duration_s);
    vector_sort(&search->moments, compare_moments);
    size_t kept = 0;
    vector_each (moment, &search->moments) {
        if (!kept || *moment != search->moments.items[kept - 1])
            search->moments.items[kept++] = *moment;
    }
    search->moments.count = kept;
}

static struct window window_at(const struct search *search, int64_t at_ms)
{
    struct window window =
        try_start_window(search->planner, search->queue, span_of(at_ms, search->demand->shortest_time_s));
    window.kind = search->kind;
    return window;
}

static bool place_at(const struct search *search, int64_t at_ms, struct arena *arena,
                     struct placement *placement)
{
    struct window window = window_at(search, at_ms);
    return licenses_suffice(search->planner, search->kind, &search->demand->asked->licenses, window.span) &&
           placement_find(arena, search->demand, CAPACITY_LATER, &window, placement);
}

static bool place_parts_at(const struct search *search, int64_t at_ms, struct arena *arena,
                           placed_part_vector *parts)
{
    return het_start_place(
        &(struct het_search){ search->planner, search->queue, CAPACITY_LATER, at_ms, search->kind }, arena,
        parts);
}

static bool fits_at(const struct search *search, size_t index)
{
    AUTO_ARENA struct arena scratch = { 0 };
    if (search->queue->het)
        return place_parts_at(search, search->moments.items[index], &scratch, &(placed_part_vector){ 0 });
    return place_at(search, search->moments.items[index], &scratch, &(struct placement){ 0 });
}

/* Returns how many of the moments would let the job end before the first backfill slot begins. */
static size_t moments_before_slots(const struct search *search)
{
    int64_t first_ms = INT64_MAX;
    vector_each (slot, &search->planner->backfill_slots)
        first_ms = (*slot)->node_allocs.count ? MIN(first_ms, (*slot)->span.from_ms) : first_ms;
    size_t count = 0;
    while (count < search->moments.count &&
           window_at(search, search->moments.items[count]).span.until_ms <= first_ms)
        count++;
    return count;
}

/* A later moment does not always have more capacity, so the bisection may miss an earlier gap. The job always
 * fits at the moment that is returned. */
static struct maybe earliest_ms(struct search *search)
{
    gather_moments(search);
    size_t low = 0, high = 0, count = search->moments.count;
    /* Doubling could pass over the gap before a slot, however long that gap is. */
    size_t before = search->kind == TIMELINE_PLAN ? moments_before_slots(search) : count;
    if (before > MOMENTS_SCANNED && before < count && fits_at(search, before - 1))
        count = before;
    while (low < count && !fits_at(search, high)) {
        low = high + 1;
        high = MIN(low < MOMENTS_SCANNED ? low : 2 * high, count - 1);
    }
    if (low == count)
        return (struct maybe){ 0 };
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (fits_at(search, middle))
            high = middle;
        else
            low = middle + 1;
    }
    return maybe_of(search->moments.items[high]);
}

/* Returns the first moment at which the job's partition, reservation and quotas let it start. The forecast
 * also dates a job whose reservation has not begun. */
static struct maybe open_from_ms(struct planner *planner, const struct queue *queue,
                                 const struct demand *demand, enum timeline_kind kind, int64_t from_ms)
{
    const struct reserved *own = inventory_find_reservation(demand->inventory, demand->reservation);
    if (own && kind == TIMELINE_FORECAST)
        from_ms = MAX(from_ms, own->record->start_ms);
    return (struct maybe){ from_ms < NEVER_MS && try_start_is_open(planner, queue, demand, from_ms),
                           from_ms };
}

static struct backfill_slot slot_for(struct arena *arena, struct queue *queue, const struct demand *demand,
                                     const struct placement *placement, const struct window *window)
{
    struct backfill_slot slot = { queue, window->span, true };
    vector_each (placed, placement)
        arena_push(arena, &slot.node_allocs,
                   (struct slot_alloc){ placed->host,
                                        placement_alloc_in(arena, demand, placed, CAPACITY_LATER, window) });
    return slot;
}

/* The first link of a chain names the queue of the whole job, and every other link the queue of its part. */
static struct queue *queue_of_link(struct queue *queue, size_t part)
{
    return part ? queue->het->parts.items[part] : queue;
}

/* Finds the first moment at which all the parts fit. */
static bool find_for_parts(struct planner *planner, struct queue *queue, enum timeline_kind kind,
                           int64_t from_ms, struct arena *arena, struct backfill_slot *slot,
                           struct proposal *proposal)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct search search = { planner, queue, queue->class->demands.items, kind, from_ms, &scratch };
    placed_part_vector parts;
    if (from_ms >= NEVER_MS || !het_start_is_open(planner, queue, from_ms))
        return false;
    struct maybe at_ms = earliest_ms(&search);
    if (!at_ms.set || !place_parts_at(&search, at_ms.value, arena, &parts))
        return false;
    *proposal = het_placement_propose(arena, &parts);
    for (size_t i = 0;; slot = slot->next_part) {
        const struct placed_part *part = &parts.items[i];
        *slot = slot_for(arena, queue_of_link(queue, i), part->asked, &part->placement, &part->window);
        if (++i == parts.count)
            return true;
        slot->next_part = arena_new(arena, struct backfill_slot);
    }
}

bool backfill_slot_find(struct planner *planner, struct queue *queue, enum timeline_kind kind,
                        int64_t from_ms, struct arena *arena, struct backfill_slot *slot,
                        struct proposal *proposal)
{
    if (queue->het)
        return find_for_parts(planner, queue, kind, from_ms, arena, slot, proposal);
    AUTO_ARENA struct arena scratch = { 0 };
    struct search best = { 0 };
    int64_t best_ms = NEVER_MS;
    vector_each (demand, &queue->class->demands) {
        struct maybe open_ms = open_from_ms(planner, queue, demand, kind, from_ms);
        struct search search = { planner, queue, demand, kind, open_ms.value, &scratch };
        int64_t at_ms = open_ms.set ? maybe_or(earliest_ms(&search), NEVER_MS) : NEVER_MS;
        if (at_ms < best_ms) {
            best = search;
            best_ms = at_ms;
        }
    }
    if (!best.demand || !place_at(&best, best_ms, arena, &proposal->placement))
        return false;
    struct window window = window_at(&best, best_ms);
    proposal->demand = best.demand;
    *slot = slot_for(arena, queue, best.demand, &proposal->placement, &window);
    return true;
}

void backfill_slot_mark_timeline(struct planner *planner, const struct backfill_slot *slot,
                                 enum timeline_kind kind, bool taken)
{
    if (slot->has_licenses)
        licenses_change(planner, kind, &slot->queue->class->shape->resources.licenses, slot->span, taken);
    vector_each (part, &slot->node_allocs) {
        host_mark_timeline(part->host, kind, &part->alloc, slot->span, taken);
        if (kind == TIMELINE_PLAN)
            part->host->claims += taken ? 1 : -1;
    }
    planner->work += slot->node_allocs.count;
    if (slot->next_part)
        backfill_slot_mark_timeline(planner, slot->next_part, kind, taken);
}

/* A job with no time limit may pass the queue's head if it is predicted to end by the time that this function
 * returns. Predictions can be wrong, so once the head has waited long enough, the result is 0 and no such job
 * may pass. */
static int64_t pass_deadline_ms(struct planner *planner, struct queue *queue)
{
    const struct policy_config *policy = &planner->inventory->config->policy;
    queue->kept_since_ms = maybe_of(maybe_or(queue->kept_since_ms, planner->now_ms));
    if (policy->by_arrival || planner->now_ms - queue->kept_since_ms.value >=
                                  policy->size_delay_s * 1000 * PREDICTION_TIMEOUT_FACTOR)
        return 0;
    return maybe_or(forecast_head_ms(planner, queue), 0);
}

/* The slot claims the job's licences at the very end of the timeline. Only jobs with no time limit reach that
 * far, so only they are held up. */
static struct backfill_slot undated_slot(struct queue *queue)
{
    return (struct backfill_slot){ queue, { NEVER_MS - 1, NEVER_MS }, true };
}

static bool keep_back_for_parts(struct planner *planner, struct queue *queue, struct backfill_slot *slot)
{
    AUTO_ARENA struct arena scratch = { 0 };
    placed_part_vector parts;
    if (!het_start_is_open(planner, queue, planner->now_ms) ||
        !het_placement_find(&(struct het_search){ planner, queue, CAPACITY_USABLE, planner->now_ms },
                            &scratch, &parts))
        return false;
    gres_vector licenses = het_start_licenses(queue, &scratch);
    bool has_licenses = licenses_free_now(planner, &licenses);
    int64_t deadline_ms = has_licenses ? pass_deadline_ms(planner, queue) : 0;
    for (size_t i = 0; i < parts.count; i++) {
        if (has_licenses)
            placement_keep_back(parts.items[i].asked, &parts.items[i].window, deadline_ms);
        if (i)
            slot = slot->next_part = arena_new(&planner->round_arena, struct backfill_slot);
        *slot = undated_slot(queue_of_link(queue, i));
    }
    return true;
}

/* Protects a job that waits behind jobs with no time limit. Nobody can say which of those will end first, so
 * the job gets no dated slot. Instead, every suitable node keeps what the job needs from further jobs with no
 * limit. A job that also waits for a licence leaves the nodes to others until the licence is free. */
static bool keep_back(struct planner *planner, struct queue *queue, struct backfill_slot *slot)
{
    if (queue->het)
        return keep_back_for_parts(planner, queue, slot);
    AUTO_ARENA struct arena scratch = { 0 };
    vector_each (demand, &queue->class->demands) {
        struct window window =
            try_start_window(planner, queue, span_of(planner->now_ms, demand->shortest_time_s));
        if (!try_start_is_open(planner, queue, demand, planner->now_ms) ||
            !placement_find(&scratch, demand, CAPACITY_USABLE, &window, &(struct placement){ 0 }))
            continue;
        if (licenses_free_now(planner, &demand->asked->licenses))
            placement_keep_back(demand, &window, pass_deadline_ms(planner, queue));
        *slot = undated_slot(queue);
        return true;
    }
    return false;
}

static bool find_planned(struct planner *planner, struct queue *queue, struct backfill_slot *slot)
{
    return backfill_slot_find(planner, queue, TIMELINE_PLAN, planner->now_ms, &planner->round_arena, slot,
                              &(struct proposal){ 0 });
}

typedef VECTOR(const struct node_use *) node_use_vector;

static node_use_vector node_uses_of(struct planner *planner, const struct queue *queue, struct arena *arena)
{
    node_use_vector uses = { 0 };
    list_each (link, &queue->running_jobs) {
        const struct running_job *running = CONTAINER_OF(link, struct running_job, queue_link);
        for (size_t i = 0; i < running->job->allocation->node_allocs.count; i++) {
            if (running->node_uses[i].host)
                arena_push(arena, &uses, &running->node_uses[i]);
        }
    }
    /* Charging for every running job keeps these extra searches rare in a large cluster. */
    planner->work += planner->node_use_count;
    return uses;
}

/* Marks the resources as taken after their jobs' ends too, or takes that mark back. */
static void prolong(const node_use_vector *uses, bool taken)
{
    vector_each (use, uses)
        host_mark_timeline((*use)->host, TIMELINE_PLAN, (*use)->alloc,
                           (struct span){ (*use)->running->until_ms, INT64_MAX }, taken);
}

/* A queue's next job can always follow one of the queue's own. A slot there would let a backlog keep what it
 * has but never gain its share. So this slot keeps what the queue holds on its nodes, and adds room for one
 * more job. */
static bool find_beside_own_jobs(struct planner *planner, struct queue *queue, struct backfill_slot *slot)
{
    AUTO_ARENA struct arena scratch = { 0 };
    node_use_vector uses = node_uses_of(planner, queue, &scratch);
    prolong(&uses, true);
    bool found = find_planned(planner, queue, slot);
    prolong(&uses, false);
    if (!found)
        return false;
    struct arena *arena = &planner->round_arena;
    host_set *hosts = inventory_new_set(planner->inventory, &scratch);
    vector_each (part, &slot->node_allocs)
        host_set_put(hosts, part->host, true);
    vector_each (each, &uses) {
        const struct node_use *use = *each;
        if (!host_set_has(hosts, use->host) || use->running->until_ms > slot->span.from_ms)
            continue;
        /* The job may end, and be freed, before the round does. */
        const struct node_alloc *copy = record_copy(arena, &node_alloc_type, use->alloc);
        arena_push(arena, &slot->node_allocs, (struct slot_alloc){ use->host, *copy });
    }
    return true;
}

bool backfill_slots_make(struct planner *planner, struct queue *queue)
{
    struct backfill_slot found;
    bool dated = (backlog_is_owed(queue->user_queues) && find_beside_own_jobs(planner, queue, &found)) ||
                 find_planned(planner, queue, &found);
    queue->slot_start_ms = dated ? found.span.from_ms : 0;
    if (!dated && !keep_back(planner, queue, &found))
        return false;
    queue->slot = arena_copy(&planner->round_arena, &found, sizeof found);
    planner_retain_queue(queue);
    vector_push(&planner->backfill_slots, queue->slot);
    backfill_slot_mark_timeline(planner, queue->slot, TIMELINE_PLAN, true);
    return true;
}

void backfill_slots_drop(struct planner *planner)
{
    vector_each (each, &planner->backfill_slots) {
        struct backfill_slot *slot = *each;
        /* The new layout has cleared the slots from the timelines, and may have removed their hosts. */
        if (planner->generation != planner->inventory->generation) {
            slot->node_allocs.count = 0;
            for (struct backfill_slot *part = slot->next_part; part; part = part->next_part)
                part->node_allocs.count = 0;
        }
        backfill_slot_mark_timeline(planner, slot, TIMELINE_PLAN, false);
        slot->queue->slot = NULL;
        planner_release_queue(planner, slot->queue);
    }
    planner->backfill_slots.count = 0;
    arena_free(&planner->round_arena);
}
