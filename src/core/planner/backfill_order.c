/* backfill_order.c: decides when a job is tried before one of higher priority. There are two such cases.
 *
 * - Once a round has given out its slots, the gaps around them go to the jobs that are predicted to be
 * shortest, which soon give them back.
 * - Emptying nodes for a wide job leaves them idle for a long time. So when enough are free anyway, as they
 *   are after another wide job, a wide job takes them before narrow jobs divide them. */
#include "core/planner/parts.h"

/* A user who holds more than this part of the partition gets no preference for short jobs, so that they are
 * no way around fair share. */
#define MAX_HELD_PART 0.25
#define WIDE_PART 0.5 /* A wide job needs more than this part of its partition. */

enum {
    WIDE_QUEUES_SCANNED = 16,
    EXTRA_SLOTS = 8, /* A kind gets at most this many slots beyond BackfillDepth. */
};

static struct queue *short_queue(const struct heap_link *link)
{
    return link ? CONTAINER_OF(link, struct queue, shortest_link) : NULL;
}

static struct queue *wide_queue(const struct heap_link *link)
{
    return CONTAINER_OF(link, struct queue, wide_link);
}

static bool arrived_before(const struct queue *left, const struct queue *right)
{
    return left->key_ms != right->key_ms
               ? left->key_ms < right->key_ms
               : queue_entry_comes_before(&queue_head(left)->link, &queue_head(right)->link);
}

static bool short_comes_before(const struct heap_link *a, const struct heap_link *b)
{
    const struct queue *left = short_queue(a), *right = short_queue(b);
    return left->length_s != right->length_s ? left->length_s < right->length_s : arrived_before(left, right);
}

static bool wide_comes_before(const struct heap_link *a, const struct heap_link *b)
{
    return arrived_before(wide_queue(a), wide_queue(b));
}

void backfill_kind_init(struct backfill_kind *kind)
{
    *kind = (struct backfill_kind){ .shortest.comes_before = short_comes_before,
                                    .wide.comes_before = wide_comes_before };
}

void backfill_kind_free(struct backfill_kind *kind)
{
    heap_free(&kind->shortest);
    heap_free(&kind->wide);
}

void backfill_order_place(struct queue *queue, bool is_ready)
{
    struct backfill_kind *kind = queue->class->kind;
    (is_ready ? heap_place : heap_remove)(&kind->shortest, &queue->shortest_link);
    (is_ready && queue->part > WIDE_PART ? heap_place : heap_remove)(&kind->wide, &queue->wide_link);
}

/* A slot is no protection on the nodes that its job cannot use. Nor does it keep one backlog from taking the
 * share of another, unless it is the slot of a backlog that is owed. */
static bool counts_against(struct planner *planner, struct queue *holder, struct queue *queue)
{
    return holder->class->kind == queue->class->kind &&
           (!backlog_is_owed(queue->user_queues) || backlog_is_owed(holder->user_queues)) &&
           reach_covers(planner, holder, queue);
}

bool backfill_order_has_slots(struct planner *planner, struct queue *queue)
{
    const struct policy_config *policy = &planner->inventory->config->policy;
    uint64_t given = queue->class->kind->slots, depth = policy->backfill_depth, against = 0;
    if (given < depth || given >= depth + EXTRA_SLOTS)
        return given < depth;
    vector_each (slot, &planner->backfill_slots)
        against += counts_against(planner, (*slot)->queue, queue);
    return against < depth;
}

/* A job's size may outweigh age, but not what an operator or the job's owner has said about urgency. */
static bool is_as_urgent(const struct queue *queue, const struct queue *first)
{
    const struct user_queues *own = queue->user_queues, *other = first->user_queues;
    return queue_head(queue)->priority >= queue_head(first)->priority && own->preempts >= other->preempts &&
           own->user_usage->live_qos->record->priority >= other->user_usage->live_qos->record->priority;
}

static struct queue *choose_short(struct planner *planner, struct queue *first)
{
    struct heap *shortest = &first->class->kind->shortest;
    for (; planner->work < planner->slice_end; planner->work++) {
        struct queue *queue = short_queue(heap_first(shortest));
        if (!queue || queue->length_s >= first->length_s)
            break;
        queue_refresh(planner, queue);
        if (is_as_urgent(queue, first) && !backlog_is_behind(queue->user_queues, first->user_queues) &&
            queue_part_of_partition(queue, &queue->user_queues->holding.running) <= MAX_HELD_PART)
            return queue;
        /* The queue is still tried in its turn, and then joins this heap again. */
        heap_remove(shortest, &queue->shortest_link);
    }
    return first;
}

/* The job's age must exceed its delay for size. A backlog that is being served has no age, so it cannot pass
 * a newcomer in this way. */
static bool wide_may_pass(const struct planner *planner, const struct queue *queue, const struct queue *first)
{
    const struct queue_entry *head = queue_head(queue);
    int64_t age_ms = planner->now_ms - MAX(head->since_ms, queue->user_queues->earliest_ms),
            behind_ms = queue_entry_key_ms(head) - queue_entry_key_ms(queue_head(first));
    return queue->size_delay_ms && age_ms >= queue->size_delay_ms &&
           behind_ms < 1000 * planner->inventory->config->policy.size_delay_s && is_as_urgent(queue, first);
}

static bool fits_now(struct planner *planner, struct queue *queue)
{
    AUTO_ARENA struct arena scratch = { 0 };
    queue_refresh(planner, queue);
    return queue->part + queue_part_of_partition(queue, &queue->class->partition_queues->holding.running) <=
               1 + 1e-9 &&
           try_start(planner, queue, planner->now_ms, false, &scratch, &(struct proposal){ 0 }) == TRY_PLACED;
}

/* A wide job that does not fit is left unblocked, so that it still gets a slot in its turn. */
static struct queue *choose_wide(struct planner *planner, struct queue *first)
{
    struct backfill_kind *kind = first->class->kind;
    if (first->part > WIDE_PART || kind->wide_round == planner->round)
        return first;
    kind->wide_round = planner->round;
    struct queue *best = NULL;
    for (size_t i = 0; i < MIN(kind->wide.links.count, WIDE_QUEUES_SCANNED); i++) {
        struct queue *queue = wide_queue(kind->wide.links.items[i]);
        if ((!best || planner_is_ahead(queue_head(queue), queue_head(best))) &&
            wide_may_pass(planner, queue, first) && fits_now(planner, queue))
            best = queue;
    }
    return best ? best : first;
}

struct queue *backfill_order_choose(struct planner *planner, struct queue *first)
{
    const struct policy_config *policy = &planner->inventory->config->policy;
    if (policy->by_arrival || !policy->backfills)
        return first;
    return backfill_order_has_slots(planner, first) ? choose_wide(planner, first)
                                                    : choose_short(planner, first);
}
