/* planner.c: runs rounds, full passes and slices. It decides when each queue is tried, and blocks a queue
 * whose head cannot start. */
#include "core/planner/parts.h"

#include "core/planner/ranking.h"
#include "core/policy/fair_share.h"

enum {
    FRONT_QUEUES = 32,  /* The usual length of each front list. */
    SLICE_WORK = 30000, /* The work in one slice, which takes a few milliseconds. */
    UNBLOCKS_PER_SLICE = 1024,
    START_WORK = SLICE_WORK / 128,
    FREE_WORK = 4096, /* A round or full pass that costs no more may be repeated at once. */
    /* After a costlier one, the planner waits a millisecond for every so many units of work, so planning
     * takes about a twentieth of the time. */
    WORK_PER_MS = 250,
    MAX_ROUND_MS = 5000,
    MAX_FULL_PASS_MS = 60 * 1000,
    PREEMPT_PAUSE_MS = 5000,
    USERS_PER_START = 4, /* Users are ranked again after one start for every so many users. */
    MAX_INTERNED = 1 << 16,
};

static int64_t rate_limit_next_ms(const struct rate_limit *rate_limit, int64_t longest_ms)
{
    return rate_limit->began_ms +
           (rate_limit->work <= FREE_WORK ? 0 : MIN((int64_t)(rate_limit->work / WORK_PER_MS), longest_ms));
}

bool rate_limit_allows(const struct rate_limit *rate_limit, int64_t now_ms, int64_t longest_ms)
{
    return now_ms < rate_limit->began_ms || now_ms >= rate_limit_next_ms(rate_limit, longest_ms);
}

struct planner *planner_new(struct inventory *inventory, struct ledger *ledger)
{
    struct planner *planner = xmalloc(sizeof *planner);
    *planner = (struct planner){ inventory, ledger, .epoch = 1, .version = 1, .round = 1, .full_pass = 1 };
    planner->mix = job_mix_new(inventory);
    planner->ranking = ranking_new(inventory, planner->mix);
    return planner;
}

void planner_free(struct planner *planner)
{
    inventory_lay_out(planner->inventory);
    backfill_slots_drop(planner);
    map_free(&planner->classes, NULL);
    map_free(&planner->by_user, NULL);
    map_free(&planner->queues, NULL);
    map_free(&planner->partition_queues_by_key, NULL);
    map_free(&planner->running_parts, NULL);
    map_free(&planner->forecast.starts, NULL);
    arena_free(&planner->forecast.arena);
    licenses_clear(planner, TIMELINE_PLAN);
    licenses_clear(planner, TIMELINE_FORECAST);
    vector_free(&planner->backfill_slots);
    vector_free(&planner->suspended);
    ranking_free(planner->ranking);
    job_mix_free(planner->mix);
    free(planner);
}

void planner_add_running_job(struct planner *planner, struct running_job *running)
{
    list_append(&planner->running_jobs, &running->link);
    list_append(&running->queue->running_jobs, &running->queue_link);
    if (running->job->het_size)
        map_put_id(&planner->running_parts, running->job->id, running);
    backlog_add_running_job(running);
    planner->predicted_jobs += running->predicted_s.set;
    planner->node_use_count += running->job->allocation->node_allocs.count;
    for (size_t i = 0; i < running->job->allocation->node_allocs.count; i++)
        running->node_uses[i].running = running;
}

static void set_cpus_owed(struct planner *planner, struct running_job *running, bool cpus_owed)
{
    if (cpus_owed == running->cpus_owed)
        return;
    size_t kept = 0;
    vector_each (other, &planner->suspended) {
        if (*other != running)
            planner->suspended.items[kept++] = *other;
    }
    planner->suspended.count = kept;
    if (cpus_owed)
        vector_push(&planner->suspended, running);
    running->cpus_owed = cpus_owed;
}

void planner_set_end(struct planner *planner, struct running_job *running, int64_t until_ms, bool cpus_owed)
{
    const gres_vector *licenses = &running->queue->class->shape->resources.licenses;
    licenses_change(planner, TIMELINE_PLAN, licenses, (struct span){ 0, running->until_ms }, false);
    licenses_change(planner, TIMELINE_PLAN, licenses, (struct span){ 0, until_ms }, true);
    running->until_ms = until_ms;
    set_cpus_owed(planner, running, cpus_owed);
    for (size_t i = 0; i < running->job->allocation->node_allocs.count; i++)
        node_use_set_end(&running->node_uses[i], until_ms, cpus_owed);
    planner->version++;
}

void planner_remove_running_job(struct planner *planner, struct running_job *running)
{
    planner_set_end(planner, running, 0, false);
    list_remove(&planner->running_jobs, &running->link);
    list_remove(&running->queue->running_jobs, &running->queue_link);
    if (running->job->het_size)
        map_put_id(&planner->running_parts, running->job->id, NULL);
    backlog_remove_running_job(running);
    planner->predicted_jobs -= running->predicted_s.set;
    planner->node_use_count -= running->job->allocation->node_allocs.count;
    /* The resources that a job frees are likely to suit the next job of the same queue. */
    if (running->queue->blocked)
        queue_retry(running->queue);
}

const struct list *planner_running_jobs(const struct planner *planner)
{
    return &planner->running_jobs;
}

static void rank_users(struct planner *planner)
{
    fair_share_rank(planner->ledger, planner->now_ms);
    map_each (entry, &planner->by_user)
        user_queues_follow_policy(entry->value);
    planner->starts_unranked = 0;
    planner->work += planner->ledger->assocs.count + 2 * planner->by_user.count;
}

static void unblock_first(struct planner *planner, struct blocked_list *blocked, size_t count)
{
    for (; count && blocked->count; count--) {
        queue_unblock(CONTAINER_OF(blocked->queues.first, struct queue, blocked_list_link));
        planner->work += 2;
    }
}

static void begin_round(struct planner *planner)
{
    uint64_t work_before = planner->work;
    bool begins_full_pass = planner->full_pass_due && rate_limit_allows(&planner->full_pass_rate_limit,
                                                                        planner->now_ms, MAX_FULL_PASS_MS);
    backfill_slots_drop(planner);
    planner->generation = planner->inventory->generation;
    planner->round++;
    planner->epoch++;
    planner->round_due = false;
    planner->retry_ms.set = false;
    if (begins_full_pass) {
        planner->full_pass++;
        planner->full_pass_due = false;
        planner->full_pass_rate_limit = (struct rate_limit){ planner->now_ms, 0 };
    }
    backlog_charge_all(planner);
    if (planner->by_user.count > 1)
        rank_users(planner);
    list_each (link, &planner->all_partition_queues) {
        struct partition_queues *partition_queues = CONTAINER_OF(link, struct partition_queues, link);
        /* When the front list runs short, the first queues of the back list are tried to refill it. */
        unblock_first(planner, &partition_queues->back,
                      amount_less(FRONT_QUEUES, partition_queues->front.count));
        unblock_first(planner, &partition_queues->front, partition_queues->front.count);
        partition_queues->to_unblock =
            begins_full_pass ? partition_queues->back.count : partition_queues->to_unblock;
        partition_queues->cpu_jobs.slots = partition_queues->gpu_jobs.slots = 0;
        partition_queues->is_stopped = false;
    }
    planner->round_rate_limit = (struct rate_limit){ planner->now_ms, planner->work - work_before };
}

static bool wants_round(const struct planner *planner, int64_t now_ms)
{
    if (planner->generation != planner->inventory->generation)
        return true;
    return rate_limit_allows(&planner->round_rate_limit, now_ms, MAX_ROUND_MS) &&
           (planner->round_due || (planner->full_pass_due && rate_limit_allows(&planner->full_pass_rate_limit,
                                                                               now_ms, MAX_FULL_PASS_MS)));
}

void planner_begin(struct planner *planner, int64_t now_ms, bool changed)
{
    struct inventory *inventory = planner->inventory;
    inventory->stale |=
        inventory->interned.count + inventory->selections.count > MAX_INTERNED + 4 * planner->classes.count;
    inventory_lay_out(inventory);
    ledger_link(planner->ledger);
    planner->now_ms = now_ms;
    if (changed || planner->has_changed || planner->generation != inventory->generation ||
        maybe_or(planner->retry_ms, INT64_MAX) <= now_ms) {
        planner->round_due = planner->full_pass_due = true;
        planner->has_changed = planner->retry_ms.set = false;
        planner->epoch++;
        planner->version++;
    }
    if (wants_round(planner, now_ms))
        begin_round(planner);
    planner->unfinished = false;
    list_each (link, &planner->all_partition_queues) {
        struct partition_queues *partition_queues = CONTAINER_OF(link, struct partition_queues, link);
        size_t count = MIN(partition_queues->to_unblock, UNBLOCKS_PER_SLICE);
        partition_queues_refresh(planner, partition_queues);
        unblock_first(planner, &partition_queues->back, count);
        planner->full_pass_rate_limit.work += 2 * count;
        partition_queues->to_unblock -= count;
        partition_queues->full = false;
    }
    planner->slice_end = planner->work + SLICE_WORK;
}

static bool has_capacity(struct planner *planner, const struct partition_queues *partition_queues)
{
    const struct inventory *inventory = planner->inventory;
    /* A heterogeneous job needs its slot even while these partitions are full, or later jobs would take the
     * nodes of its other parts. */
    if (partition_queues->het_queues)
        return true;
    if (partition_queues->partitions.count && victims_possible(planner) &&
        partition_queues->front.count < FRONT_QUEUES)
        return true;
    vector_each (partition, &partition_queues->partitions) {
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

static struct user_queues *first_user_queues(struct planner *planner)
{
    struct heap_link *best = NULL;
    list_each (link, &planner->all_partition_queues) {
        struct partition_queues *partition_queues = CONTAINER_OF(link, struct partition_queues, link);
        struct heap_link *first = partition_queues->full || partition_queues->is_stopped
                                      ? NULL
                                      : heap_first(&partition_queues->by_user);
        if (!first || (best && !user_queues_comes_before(first, best)))
            continue;
        partition_queues->full = !has_capacity(planner, partition_queues);
        best = partition_queues->full ? best : first;
    }
    return best ? CONTAINER_OF(best, struct user_queues, link) : NULL;
}

struct queue_entry *planner_next(struct planner *planner)
{
    planner->current_queue = NULL;
    if (planner->by_user.count > 1 &&
        planner->starts_unranked * USERS_PER_START >= planner->ledger->assocs.count)
        rank_users(planner);
    struct user_queues *user_queues = first_user_queues(planner);
    planner->unfinished = user_queues;
    if (!user_queues) {
        list_each (link, &planner->all_partition_queues)
            planner->unfinished |= CONTAINER_OF(link, struct partition_queues, link)->to_unblock > 0;
    }
    if (!user_queues || planner->work >= planner->slice_end)
        return NULL;
    struct queue *first = CONTAINER_OF(heap_first(&user_queues->queues), struct queue, link);
    planner->current_queue = backfill_order_choose(planner, first);
    return queue_head(planner->current_queue);
}

/* Returns whether a search for the queue's shape has failed so recently that it need not be repeated. For a
 * queue of the back list, one failure holds for the whole full pass, because a pass that searched again after
 * every change would never end. */
static bool is_known_full(const struct planner *planner, const struct queue *queue)
{
    const struct shape_class *class = queue->class;
    if (queue->slot || queue->het || planner->inventory->has_owners || class->demands.count > 1 ||
        class->shape->resources.max_switches || try_start_likely_s(queue) < class->failed_likely_s)
        return false;
    return class->failed_epoch == planner->epoch ||
           (class->failed_full_pass == planner->full_pass && !queue->is_retry &&
            class->partition_queues->front.count >= FRONT_QUEUES);
}

static enum try_result try_queue(struct planner *planner, struct queue *queue, struct arena *arena,
                                 struct proposal *proposal)
{
    struct backfill_slot *own = queue->slot;
    if (own)
        backfill_slot_mark_timeline(planner, own, TIMELINE_PLAN, false);
    bool known_full = is_known_full(planner, queue);
    enum try_result result = try_start(planner, queue, planner->now_ms, known_full, arena, proposal);
    if (result == TRY_NO_CAPACITY && planner->suspended.count &&
        victims_lend(planner, queue, arena, proposal))
        result = TRY_PLACED;
    if (own && result == TRY_PLACED)
        *own = (struct backfill_slot){ queue };
    else if (own)
        backfill_slot_mark_timeline(planner, own, TIMELINE_PLAN, true);
    if (result == TRY_NO_CAPACITY && !known_full && !queue->het) {
        queue->class->failed_likely_s = try_start_likely_s(queue);
        queue->class->failed_epoch = planner->epoch;
        queue->class->failed_full_pass = planner->full_pass;
    }
    return result;
}

static void note_start(struct planner *planner, struct queue *queue)
{
    struct user_queues *user_queues = queue->user_queues;
    planner->starts_unranked++;
    planner->work += START_WORK;
    queue->slot_start_ms = queue->preempted_ms = 0;
    queue->kept_since_ms.set = false;
    if (user_queues->blocked_round != planner->round && heap_first(&user_queues->queues) == &queue->link)
        backlog_note_start(queue);
}

/* A slot leaves resources idle until it begins, so a job gets none until its delay for size has passed. */
static bool is_deferred(struct planner *planner, const struct queue *queue)
{
    const struct queue_entry *head = queue_head(queue);
    int64_t until_ms = head->since_ms + queue_entry_delay_ms(head);
    if (until_ms <= MAX(planner->now_ms, head->since_ms) || !planner->inventory->config->policy.backfills)
        return false;
    planner->retry_ms = maybe_min(planner->retry_ms, maybe_of(until_ms));
    return true;
}

/* Gives the queue's head a backfill slot, if this round has one left. Returns false for a job that waits for
 * something besides other jobs, such as a node that is down. */
static bool protect(struct planner *planner, struct queue *queue)
{
    const struct policy_config *policy = &planner->inventory->config->policy;
    struct shape_class *class = queue->class;
    if (class->no_slot_round == planner->round && !planner->inventory->has_owners && !queue->het)
        return false;
    bool may_reserve = queue->preempted_round == planner->round ||
                       (backfill_order_has_slots(planner, queue) && !is_deferred(planner, queue));
    if (queue->slot || !may_reserve)
        return true;
    if (!backfill_slots_make(planner, queue)) {
        if (!queue->het)
            class->no_slot_round = planner->round;
        return false;
    }
    class->kind->slots++;
    class->partition_queues->is_stopped = !policy->backfills;
    return true;
}

static void block_queue(struct planner *planner, struct queue *queue, bool lacks_capacity,
                        uint64_t work_before)
{
    struct partition_queues *partition_queues = queue->class->partition_queues;
    bool is_protected = lacks_capacity && protect(planner, queue);
    bool at_front = is_protected && (queue->slot || partition_queues->front.count < FRONT_QUEUES);
    if (is_protected)
        queue->user_queues->blocked_round = planner->round;
    /* A second failure in one round follows a retry of this queue alone, so its work is no part of the
     * round's cost. */
    if (queue->failed_round != planner->round)
        (at_front ? &planner->round_rate_limit : &planner->full_pass_rate_limit)->work +=
            planner->work - work_before;
    if (try_start_switches_until_ms(planner, queue) > planner->now_ms)
        planner->retry_ms =
            maybe_min(planner->retry_ms, maybe_of(try_start_switches_until_ms(planner, queue)));
    queue->failed_round = planner->round;
    queue_block(queue, at_front ? &partition_queues->front : &partition_queues->back);
}

/* Suspending a job can move a backfill slot, which may then block the preempting job again. So a queue that
 * has started nothing since its last preemption must pause before it preempts more jobs. */
static bool find_victims(struct planner *planner, struct queue *queue, uint32_t max_tasks,
                         struct arena *arena, struct proposal *proposal)
{
    if (queue->failed_round == planner->round || queue->preempted_round == planner->round)
        return false;
    proposal->victims = victims_choose(planner, queue, max_tasks, arena);
    if (!proposal->victims.count)
        return false;
    if (queue->preempted_ms && llabs(planner->now_ms - queue->preempted_ms) < PREEMPT_PAUSE_MS) {
        planner->retry_ms = maybe_min(planner->retry_ms, maybe_of(queue->preempted_ms + PREEMPT_PAUSE_MS));
        return false;
    }
    queue->preempted_ms = planner->now_ms;
    planner->epoch++;
    return true;
}

enum advice planner_propose(struct planner *planner, struct queue_entry *entry, uint32_t max_tasks,
                            struct arena *arena, struct proposal *proposal)
{
    struct queue *queue = entry->queue;
    uint64_t work_before = planner->work;
    planner->work += QUEUE_WORK;
    queue_refresh(planner, queue);
    enum try_result result = try_queue(planner, queue, arena, proposal);
    if (result == TRY_PLACED) {
        note_start(planner, queue);
        return ADVICE_START;
    }
    if (result == TRY_NO_CAPACITY && victims_possible(planner) &&
        find_victims(planner, queue, max_tasks, arena, proposal))
        return ADVICE_PREEMPT;
    block_queue(planner, queue, result == TRY_NO_CAPACITY, work_before);
    return ADVICE_WAIT;
}

struct maybe planner_next_ms(const struct planner *planner, int64_t now_ms)
{
    bool clock_went_back = now_ms < planner->now_ms && (planner->round_due || planner->full_pass_due);
    if (planner->unfinished || planner->has_changed || clock_went_back)
        return maybe_of(0);
    int64_t round_ms = rate_limit_next_ms(&planner->round_rate_limit, MAX_ROUND_MS);
    int64_t next_ms = maybe_or(planner->retry_ms, INT64_MAX);
    if (planner->round_due)
        next_ms = MIN(next_ms, round_ms);
    else if (planner->full_pass_due)
        next_ms =
            MIN(next_ms, MAX(round_ms, rate_limit_next_ms(&planner->full_pass_rate_limit, MAX_FULL_PASS_MS)));
    return (struct maybe){ next_ms != INT64_MAX, next_ms };
}
