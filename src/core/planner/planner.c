/* Rounds, full passes and slices: when queues are tried, and what becomes of one that cannot start. */
#include "core/planner/parts.h"

#include "core/policy/fair_share.h"

enum {
    FRONT_QUEUES = 32,  /* Of each lane. */
    SLICE_WORK = 30000, /* A few milliseconds. */
    BACKLOG_JOBS = 16,  /* A user who has more waiting has a backlog. */
    SLICE_WAKINGS = 1024,
    START_WORK = SLICE_WORK / 128,
    FREE_WORK = 4096,  /* What costs less is done again at once. */
    WORK_PER_MS = 250, /* Of rest. It comes to about a twentieth of the time. */
    LONGEST_ROUND_MS = 5000,
    LONGEST_FULL_PASS_MS = 60 * 1000,
    PREEMPT_PAUSE_MS = 5000,
    USERS_PER_START = 4, /* So many are ranked again for each job that starts. */
    MOST_INTERNED = 1 << 16,
};

static int64_t pace_next_ms(const struct pace *pace, int64_t longest_ms)
{
    return pace->began_ms +
           (pace->work <= FREE_WORK ? 0 : MIN((int64_t)(pace->work / WORK_PER_MS), longest_ms));
}

bool pace_allows(const struct pace *pace, int64_t now_ms, int64_t longest_ms)
{
    return now_ms < pace->began_ms || now_ms >= pace_next_ms(pace, longest_ms);
}

struct planner *planner_new(struct inventory *inventory, struct ledger *ledger)
{
    struct planner *planner = xmalloc(sizeof *planner);
    *planner = (struct planner){ inventory, ledger, .epoch = 1, .version = 1, .round = 1, .full_pass = 1 };
    return planner;
}

void planner_free(struct planner *planner)
{
    inventory_lay_out(planner->inventory);
    bookings_drop(planner);
    map_free(&planner->moulds, NULL);
    map_free(&planner->lines, NULL);
    map_free(&planner->queues, NULL);
    map_free(&planner->lanes_by_key, NULL);
    map_free(&planner->forecast.starts, NULL);
    arena_free(&planner->forecast.arena);
    licenses_clear(planner, CHART_PLAN);
    licenses_clear(planner, CHART_FORECAST);
    vector_free(&planner->bookings);
    vector_free(&planner->suspended);
    free(planner);
}

void planner_add_charge(struct planner *planner, struct charge *charge)
{
    list_append(&planner->charges, &charge->link);
    planner->holding_count += charge->job->run->node_allocs.count;
    for (size_t i = 0; i < charge->job->run->node_allocs.count; i++)
        charge->holdings[i].charge = charge;
}

static void note_owed(struct planner *planner, struct charge *charge, bool cpus_owed)
{
    if (cpus_owed == charge->cpus_owed)
        return;
    size_t kept = 0;
    vector_each (other, &planner->suspended) {
        if (*other != charge)
            planner->suspended.items[kept++] = *other;
    }
    planner->suspended.count = kept;
    if (cpus_owed)
        vector_push(&planner->suspended, charge);
    charge->cpus_owed = cpus_owed;
}

void planner_set_term(struct planner *planner, struct charge *charge, int64_t until_ms, bool cpus_owed)
{
    const gres_vector *licenses = &charge->queue->mould->shape->resources.licenses;
    licenses_change(planner, CHART_PLAN, licenses, (struct span){ 0, charge->until_ms }, false);
    licenses_change(planner, CHART_PLAN, licenses, (struct span){ 0, until_ms }, true);
    charge->until_ms = until_ms;
    note_owed(planner, charge, cpus_owed);
    for (size_t i = 0; i < charge->job->run->node_allocs.count; i++)
        holding_set_term(&charge->holdings[i], until_ms, cpus_owed);
    planner->version++;
}

void planner_remove_charge(struct planner *planner, struct charge *charge)
{
    planner_set_term(planner, charge, 0, false);
    list_remove(&planner->charges, &charge->link);
    planner->holding_count -= charge->job->run->node_allocs.count;
    /* What a job leaves is likely to suit the next of its kind. */
    if (charge->queue->bed)
        queue_rouse(charge->queue);
}

const struct list *planner_charges(const struct planner *planner)
{
    return &planner->charges;
}

static void rank_users(struct planner *planner)
{
    fair_share_rank(planner->ledger, planner->now_ms);
    map_each (entry, &planner->lines)
        line_follow_policy(entry->value);
    planner->starts_unranked = 0;
    planner->work += planner->ledger->branches.count + 2 * planner->lines.count;
}

static void wake_first(struct planner *planner, struct bed *bed, size_t count)
{
    for (; count && bed->count; count--) {
        queue_wake(CONTAINER_OF(bed->queues.first, struct queue, bed_link));
        planner->work += 2;
    }
}

static void begin_round(struct planner *planner)
{
    uint64_t work_before = planner->work;
    bool full_passes = planner->full_pass_due &&
                       pace_allows(&planner->full_pass_pace, planner->now_ms, LONGEST_FULL_PASS_MS);
    bookings_drop(planner);
    planner->generation = planner->inventory->generation;
    planner->round++;
    planner->epoch++;
    planner->round_due = false;
    planner->wake_ms.set = false;
    if (full_passes) {
        planner->full_pass++;
        planner->full_pass_due = false;
        planner->full_pass_pace = (struct pace){ planner->now_ms, 0 };
    }
    if (planner->lines.count > 1)
        rank_users(planner);
    list_each (link, &planner->lanes) {
        struct lane *lane = CONTAINER_OF(link, struct lane, link);
        /* As the front empties, it is filled up from the back. */
        wake_first(planner, &lane->back, amount_less(FRONT_QUEUES, lane->front.count));
        wake_first(planner, &lane->front, lane->front.count);
        lane->to_wake = full_passes ? lane->back.count : lane->to_wake;
        lane->bookings = 0;
        lane->barred = false;
    }
    planner->round_pace = (struct pace){ planner->now_ms, planner->work - work_before };
}

static bool wants_round(const struct planner *planner, int64_t now_ms)
{
    if (planner->generation != planner->inventory->generation)
        return true;
    return pace_allows(&planner->round_pace, now_ms, LONGEST_ROUND_MS) &&
           (planner->round_due ||
            (planner->full_pass_due && pace_allows(&planner->full_pass_pace, now_ms, LONGEST_FULL_PASS_MS)));
}

void planner_begin(struct planner *planner, int64_t now_ms, bool changed)
{
    struct inventory *inventory = planner->inventory;
    inventory->stale |=
        inventory->interned.count + inventory->selections.count > MOST_INTERNED + 4 * planner->moulds.count;
    inventory_lay_out(inventory);
    ledger_link(planner->ledger);
    planner->now_ms = now_ms;
    if (changed || planner->disturbed || planner->generation != inventory->generation ||
        maybe_or(planner->wake_ms, INT64_MAX) <= now_ms) {
        planner->round_due = planner->full_pass_due = true;
        planner->disturbed = planner->wake_ms.set = false;
        planner->epoch++;
        planner->version++;
    }
    if (wants_round(planner, now_ms))
        begin_round(planner);
    planner->unfinished = false;
    list_each (link, &planner->lanes) {
        struct lane *lane = CONTAINER_OF(link, struct lane, link);
        size_t count = MIN(lane->to_wake, SLICE_WAKINGS);
        lane_refresh(planner, lane);
        wake_first(planner, &lane->back, count);
        planner->full_pass_pace.work += 2 * count;
        lane->to_wake -= count;
        lane->full = false;
    }
    planner->slice_end = planner->work + SLICE_WORK;
}

static bool has_room(struct planner *planner, const struct lane *lane)
{
    const struct inventory *inventory = planner->inventory;
    if (lane->partitions.count && victims_possible(planner) && lane->front.count < FRONT_QUEUES)
        return true;
    vector_each (partition, &lane->partitions) {
        for (size_t word = 0; word < inventory->set_words; word++) {
            for (uint64_t bits = (*partition)->set[word] & inventory->with_free_cpus[word]; bits;
                 bits &= bits - 1) {
                if (host_is_usable(inventory->places.items[64 * word + (size_t)__builtin_ctzll(bits)]))
                    return true;
            }
        }
    }
    return false;
}

static struct line *first_line(struct planner *planner)
{
    struct heap_link *best = NULL;
    list_each (link, &planner->lanes) {
        struct lane *lane = CONTAINER_OF(link, struct lane, link);
        struct heap_link *first = lane->full || lane->barred ? NULL : heap_first(&lane->lines);
        if (!first || (best && !line_comes_before(first, best)))
            continue;
        lane->full = !has_room(planner, lane);
        best = lane->full ? best : first;
    }
    return best ? CONTAINER_OF(best, struct line, link) : NULL;
}

struct queue_entry *planner_next(struct planner *planner)
{
    planner->serving = NULL;
    if (planner->lines.count > 1 &&
        planner->starts_unranked * USERS_PER_START >= planner->ledger->branches.count)
        rank_users(planner);
    struct line *line = first_line(planner);
    planner->unfinished = line;
    if (!line) {
        list_each (link, &planner->lanes)
            planner->unfinished |= CONTAINER_OF(link, struct lane, link)->to_wake > 0;
    }
    if (!line || planner->work >= planner->slice_end)
        return NULL;
    planner->serving = CONTAINER_OF(heap_first(&line->queues), struct queue, link);
    return queue_head(planner->serving);
}

/* At the back, a failure stands for the whole full pass: looking again after every change would never end. */
static bool is_known_full(const struct planner *planner, const struct queue *queue)
{
    const struct mould *mould = queue->mould;
    if (queue->booking || planner->inventory->has_owners || mould->demands.count > 1 ||
        attempt_likely_s(queue) < mould->failed_likely_s)
        return false;
    return mould->failed_epoch == planner->epoch ||
           (mould->failed_full_pass == planner->full_pass && !queue->roused &&
            mould->lane->front.count >= FRONT_QUEUES);
}

static enum attempt attempt(struct planner *planner, struct queue *queue, struct arena *arena,
                            struct proposal *proposal)
{
    struct booking *own = queue->booking;
    if (own)
        booking_chart(planner, own, CHART_PLAN, false);
    bool known_full = is_known_full(planner, queue);
    enum attempt result = attempt_start(planner, queue, planner->now_ms, known_full, arena, proposal);
    if (result == ATTEMPT_NO_ROOM && planner->suspended.count &&
        victims_lend(planner, queue, arena, proposal))
        result = ATTEMPT_PLACED;
    if (own && result == ATTEMPT_PLACED)
        *own = (struct booking){ queue };
    else if (own)
        booking_chart(planner, own, CHART_PLAN, true);
    if (result == ATTEMPT_NO_ROOM && !known_full) {
        queue->mould->failed_likely_s = attempt_likely_s(queue);
        queue->mould->failed_epoch = planner->epoch;
        queue->mould->failed_full_pass = planner->full_pass;
    }
    return result;
}

static void note_start(struct planner *planner, struct queue *queue)
{
    struct line *line = queue->line;
    planner->starts_unranked++;
    planner->work += START_WORK;
    queue->booked_ms = queue->preempted_ms = 0;
    queue->kept_since_ms.set = false;
    if (planner->inventory->config->policy.by_arrival || line->waiting <= BACKLOG_JOBS)
        return;
    line->served_ms = planner->now_ms;
    if (line->blocked_round != planner->round)
        line->led_ms = planner->now_ms;
}

/* False for a job that waits for more than other jobs, such as a node that is down. */
static bool protect(struct planner *planner, struct queue *queue)
{
    const struct policy_config *policy = &planner->inventory->config->policy;
    struct mould *mould = queue->mould;
    if (mould->unbookable_round == planner->round && !planner->inventory->has_owners)
        return false;
    bool has_turn =
        mould->lane->bookings < policy->backfill_depth || queue->preempted_round == planner->round;
    if (queue->booking || !has_turn)
        return true;
    if (!bookings_make(planner, queue)) {
        mould->unbookable_round = planner->round;
        return false;
    }
    mould->lane->bookings++;
    mould->lane->barred = !policy->backfills;
    return true;
}

static void put_to_sleep(struct planner *planner, struct queue *queue, bool lacks_room, uint64_t work_before)
{
    struct lane *lane = queue->mould->lane;
    bool in_turn = lacks_room && protect(planner, queue);
    bool at_front = in_turn && (queue->booking || lane->front.count < FRONT_QUEUES);
    if (in_turn)
        queue->line->blocked_round = planner->round;
    /* A second failure in one round followed news of the queue's own, and says nothing of a round's cost. */
    if (queue->failed_round != planner->round)
        (at_front ? &planner->round_pace : &planner->full_pass_pace)->work += planner->work - work_before;
    queue->failed_round = planner->round;
    queue_sleep(queue, at_front ? &lane->front : &lane->back);
}

/* Suspending a job can move a booking so that the way is barred again, so a queue that has started nothing on
 * its last victims has to pause before it takes more. */
static bool find_victims(struct planner *planner, struct queue *queue, uint32_t most, struct arena *arena,
                         struct proposal *proposal)
{
    if (queue->failed_round == planner->round || queue->preempted_round == planner->round)
        return false;
    proposal->victims = victims_choose(planner, queue, most, arena);
    if (!proposal->victims.count)
        return false;
    if (queue->preempted_ms && llabs(planner->now_ms - queue->preempted_ms) < PREEMPT_PAUSE_MS) {
        planner->wake_ms =
            maybe_of(MIN(queue->preempted_ms + PREEMPT_PAUSE_MS, maybe_or(planner->wake_ms, INT64_MAX)));
        return false;
    }
    queue->preempted_ms = planner->now_ms;
    planner->epoch++;
    return true;
}

enum advice planner_propose(struct planner *planner, struct queue_entry *entry, uint32_t most,
                            struct arena *arena, struct proposal *proposal)
{
    struct queue *queue = entry->queue;
    uint64_t work_before = planner->work;
    planner->work += QUEUE_WORK;
    queue_refresh(planner, queue);
    enum attempt result = attempt(planner, queue, arena, proposal);
    if (result == ATTEMPT_PLACED) {
        note_start(planner, queue);
        return ADVICE_START;
    }
    if (result == ATTEMPT_NO_ROOM && victims_possible(planner) &&
        find_victims(planner, queue, most, arena, proposal))
        return ADVICE_PREEMPT;
    put_to_sleep(planner, queue, result == ATTEMPT_NO_ROOM, work_before);
    return ADVICE_WAIT;
}

struct maybe planner_next_ms(const struct planner *planner, int64_t now_ms)
{
    bool clock_went_back = now_ms < planner->now_ms && (planner->round_due || planner->full_pass_due);
    if (planner->unfinished || planner->disturbed || clock_went_back)
        return maybe_of(0);
    int64_t round_ms = pace_next_ms(&planner->round_pace, LONGEST_ROUND_MS);
    int64_t next_ms = maybe_or(planner->wake_ms, INT64_MAX);
    if (planner->round_due)
        next_ms = MIN(next_ms, round_ms);
    else if (planner->full_pass_due)
        next_ms = MIN(next_ms, MAX(round_ms, pace_next_ms(&planner->full_pass_pace, LONGEST_FULL_PASS_MS)));
    return (struct maybe){ next_ms != INT64_MAX, next_ms };
}
