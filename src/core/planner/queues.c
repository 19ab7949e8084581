/* The line: lanes, each a heap of users' lines, each a heap of queues, each a heap of queue entries. */
#include "core/planner/parts.h"

#include "core/planner/misfit.h"
#include "core/policy/prediction.h"
#include "core/policy/priority.h"

bool queue_entry_comes_before(const struct heap_link *a, const struct heap_link *b)
{
    const struct queue_entry *left = CONTAINER_OF(a, struct queue_entry, link),
                             *right = CONTAINER_OF(b, struct queue_entry, link);
    if (left->priority != right->priority)
        return left->priority > right->priority;
    return left->family != right->family ? left->family < right->family : left->task < right->task;
}

struct queue_entry *queue_head(const struct queue *queue)
{
    struct heap_link *link = heap_first(&queue->entries);
    return link ? CONTAINER_OF(link, struct queue_entry, link) : NULL;
}

static bool queue_comes_before(const struct heap_link *a, const struct heap_link *b)
{
    const struct queue *left = CONTAINER_OF(a, struct queue, link),
                       *right = CONTAINER_OF(b, struct queue, link);
    if (left->key_ms != right->key_ms)
        return left->key_ms < right->key_ms;
    return queue_entry_comes_before(heap_first(&left->entries), heap_first(&right->entries));
}

/* Tiers and the right to preempt come before any waiting. Below 0 if `left` goes first. */
static int compare_ranks(const struct line *left, const struct line *right)
{
    int order = COMPARE(right->lane->tier, left->lane->tier);
    return order ? order : COMPARE(right->preempts, left->preempts);
}

bool line_comes_before(const struct heap_link *a, const struct heap_link *b)
{
    const struct line *left = CONTAINER_OF(a, struct line, link), *right = CONTAINER_OF(b, struct line, link);
    int order = compare_ranks(left, right);
    order = order ? order : COMPARE(left->key_ms, right->key_ms);
    return order ? order < 0 : queue_comes_before(heap_first(&left->queues), heap_first(&right->queues));
}

/* The moment at which the queue entry counts as having arrived, beside other users' jobs. */
static int64_t arrival_ms(const struct queue_entry *entry, int64_t earliest_ms)
{
    const struct line *line = entry->queue->line;
    return MAX(entry->since_ms + entry->queue->size_delay_ms, earliest_ms) + line->delay_ms -
           priority_lead_ms(entry->priority);
}

bool planner_is_ahead(const struct queue_entry *one, const struct queue_entry *other)
{
    const struct line *left = one->queue->line, *right = other->queue->line;
    int order = compare_ranks(left, right);
    if (!order && left != right)
        order = COMPARE(arrival_ms(one, left->led_ms), arrival_ms(other, right->led_ms));
    if (!order && one->queue != other->queue)
        order = COMPARE(arrival_ms(one, 0), arrival_ms(other, 0));
    return order ? order < 0 : queue_entry_comes_before(&one->link, &other->link);
}

static void line_reposition(struct line *line)
{
    struct heap_link *first = heap_first(&line->queues);
    if (!first) {
        heap_remove(&line->lane->lines, &line->link);
        return;
    }
    line->key_ms = arrival_ms(queue_head(CONTAINER_OF(first, struct queue, link)),
                              line->blocked_round == line->planner->round ? line->served_ms : line->led_ms);
    heap_place(&line->lane->lines, &line->link);
}

void line_follow_policy(struct line *line)
{
    const struct policy_config *policy = &line->planner->inventory->config->policy;
    line->delay_ms = priority_claimant_delay_ms(policy, line->claimant);
    line->preempts = policy->preempt_basis == PREEMPT_BY_QOS && line->claimant->grade->record->preempts;
    if (policy->by_arrival)
        line->served_ms = line->led_ms = 0;
    line_reposition(line);
}

bool partition_starts_jobs(const struct live_partition *partition)
{
    return partition->settings.state == PARTITION_UP || partition->settings.state == PARTITION_DRAIN;
}

void lane_refresh(struct planner *planner, struct lane *lane)
{
    if (lane->generation == planner->inventory->generation)
        return;
    AUTO_ARENA struct arena scratch = { 0 };
    string_vector partitions = text_split(&scratch, lane->key, ",");
    lane->generation = planner->inventory->generation;
    lane->partitions.count = lane->tier = 0;
    vector_each (name, &partitions) {
        const struct live_partition *partition = inventory_find_partition(planner->inventory, *name);
        if (partition && partition_starts_jobs(partition)) {
            vector_push(&lane->partitions, partition);
            lane->tier = MAX(lane->tier, partition->settings.tier);
        }
    }
}

static struct lane *join_lane(struct planner *planner, const char *partitions)
{
    struct lane *lane = map_get_text(&planner->lanes_by_key, partitions);
    if (!lane) {
        lane = xmalloc(sizeof *lane);
        *lane = (struct lane){ .key = xstrdup(partitions), .lines.comes_before = line_comes_before };
        map_put_text(&planner->lanes_by_key, partitions, lane);
        list_append(&planner->lanes, &lane->link);
    }
    lane->users++;
    return lane;
}

static void leave_lane(struct planner *planner, struct lane *lane)
{
    if (--lane->users)
        return;
    map_put_text(&planner->lanes_by_key, lane->key, NULL);
    list_remove(&planner->lanes, &lane->link);
    heap_free(&lane->lines);
    vector_free(&lane->partitions);
    free(lane->key);
    free(lane);
}

static struct mould *find_mould(struct planner *planner, const struct shape *shape)
{
    AUTO_BUFFER struct buffer key = { 0 };
    record_fingerprint(&shape_type, shape, &key);
    struct mould *mould = map_get(&planner->moulds, key.data, key.size);
    if (!mould) {
        mould = xmalloc(sizeof *mould);
        *mould = (struct mould){ record_clone(&shape_type, shape), join_lane(planner, shape->partition) };
        map_put(&planner->moulds, key.data, key.size, mould);
    }
    return mould;
}

static void leave_mould(struct planner *planner, struct mould *mould)
{
    if (--mould->users)
        return;
    AUTO_BUFFER struct buffer key = { 0 };
    record_fingerprint(&shape_type, mould->shape, &key);
    map_put(&planner->moulds, key.data, key.size, NULL);
    leave_lane(planner, mould->lane);
    vector_free(&mould->demands);
    free(mould->shape);
    free(mould);
}

static struct line *join_line(struct planner *planner, struct lane *lane, struct claimant *claimant)
{
    const void *key[] = { lane, claimant };
    struct line *line = map_get(&planner->lines, key, sizeof key);
    if (!line) {
        line = xmalloc(sizeof *line);
        *line = (struct line){
            .planner = planner, .lane = lane, .claimant = claimant, .queues.comes_before = queue_comes_before
        };
        map_put(&planner->lines, key, sizeof key, line);
        claimant->users++;
        line_follow_policy(line);
    }
    line->users++;
    return line;
}

static void leave_line(struct planner *planner, struct line *line)
{
    if (--line->users)
        return;
    const void *key[] = { line->lane, line->claimant };
    map_put(&planner->lines, key, sizeof key, NULL);
    line->claimant->users--;
    heap_free(&line->queues);
    free(line);
}

struct queue *planner_acquire_queue(struct planner *planner, const struct shape *shape,
                                    struct claimant *claimant)
{
    struct mould *mould = find_mould(planner, shape);
    const void *key[] = { mould, claimant };
    struct queue *queue = map_get(&planner->queues, key, sizeof key);
    if (!queue) {
        queue = xmalloc(sizeof *queue);
        *queue = (struct queue){ .mould = mould,
                                 .line = join_line(planner, mould->lane, claimant),
                                 .entries.comes_before = queue_entry_comes_before };
        map_put(&planner->queues, key, sizeof key, queue);
        mould->users++;
    }
    return planner_retain_queue(queue);
}

struct queue *planner_retain_queue(struct queue *queue)
{
    queue->users++;
    return queue;
}

void planner_release_queue(struct planner *planner, struct queue *queue)
{
    if (--queue->users)
        return;
    const void *key[] = { queue->mould, queue->line->claimant };
    map_put(&planner->queues, key, sizeof key, NULL);
    leave_line(planner, queue->line);
    leave_mould(planner, queue->mould);
    heap_free(&queue->entries);
    free(queue);
}

void planner_count_tasks(struct queue *queue, int64_t change)
{
    struct usage_sum sum = { .taken[MEASURE_SUBMITTED_JOBS] = (uint64_t)change };
    queue->line->tasks += (uint64_t)change;
    claimant_charge_account(queue->line->claimant, &sum, 1);
    claimant_charge_qos(queue->line->claimant, &sum, 1);
}

uint64_t planner_tasks_in(const struct planner *planner, const char *partition,
                          const struct claimant *claimant, enum quota_scope scope)
{
    uint64_t tasks = 0;
    map_each (entry, &planner->lines) {
        const struct line *line = entry->value;
        bool counts = scope == SCOPE_USER ? line->claimant->record.uid == claimant->record.uid
                                          : scope != SCOPE_ACCOUNT ||
                                                line->claimant->member->parent == claimant->member->parent;
        tasks += counts && text_list_has(line->lane->key, partition) ? line->tasks : 0;
    }
    return tasks;
}

struct claimant *planner_claimant(const struct queue *queue)
{
    return queue->line->claimant;
}

struct claimant *planner_claimant_in(struct planner *planner, const struct queue *queue,
                                     const struct live_partition *partition)
{
    const struct claimant *own = queue->line->claimant;
    const struct grade *grade =
        partition ? ledger_find_grade(planner->ledger, partition->settings.qos) : NULL;
    if (!grade || grade == own->grade)
        return NULL;
    return ledger_claimant(planner->ledger, own->record.uid, own->record.account, partition->settings.qos);
}

static int compare_tiers(const void *a, const void *b)
{
    const struct live_partition *left = ((const struct demand *)a)->partition,
                                *right = ((const struct demand *)b)->partition;
    int order = COMPARE(right->settings.tier, left->settings.tier);
    return order ? order : COMPARE((uintptr_t)left, (uintptr_t)right);
}

/* `err` gets the first partition's objection. */
static void work_out(struct planner *planner, struct mould *mould, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    string_vector partitions = text_split(&scratch, mould->shape->partition, ",");
    vector_free(&mould->demands);
    mould->demands.items = xcalloc(partitions.count, sizeof(struct demand));
    mould->generation = planner->inventory->generation;
    error_fill(err, ERR_NO_PARTITION, "no partition is named; `sinfo` lists them");
    struct error later;
    vector_each (partition, &partitions) {
        mould->demands.count += demand_work_out(&scratch, planner->inventory, mould->shape, *partition,
                                                &mould->demands.items[mould->demands.count],
                                                partition == partitions.items ? err : &later);
    }
    vector_sort(&mould->demands, compare_tiers);
    planner->work += UINT64_C(16) * QUEUE_WORK;
}

void queue_refresh(struct planner *planner, struct queue *queue)
{
    inventory_lay_out(planner->inventory);
    lane_refresh(planner, queue->mould->lane);
    if (queue->mould->generation != planner->inventory->generation)
        work_out(planner, queue->mould, &(struct error){ 0 });
}

const struct demand *planner_demand(struct planner *planner, struct queue *queue)
{
    queue_refresh(planner, queue);
    return queue->mould->demands.count ? queue->mould->demands.items : NULL;
}

bool planner_check(struct planner *planner, struct queue *queue, struct error *err)
{
    struct mould *mould = queue->mould;
    if (!planner_demand(planner, queue))
        work_out(planner, mould, err);
    if (!mould->demands.count || !planner->inventory->has_owners)
        return mould->demands.count;
    AUTO_ARENA struct arena scratch = { 0 };
    struct window window = attempt_window(planner, queue, (struct span){ 0 });
    struct placement unused;
    window.timeless = true;
    vector_each (demand, &mould->demands) {
        if (placement_find(&scratch, demand, ROOM_CONFIGURED, &window, &unused) ||
            !placement_find(&scratch, demand, ROOM_CONFIGURED, NULL, &unused))
            return true;
    }
    /* It would fit only with nodes that other users have joined, which do not count for it. */
    return misfit_explain(mould->demands.items, err);
}

struct maybe planner_prediction_s(struct planner *planner, struct queue *queue)
{
    const struct demand *demand = planner_demand(planner, queue);
    return demand ? prediction_of(&queue->line->claimant->record, demand->total.cpus, demand->time_limit_s)
                  : (struct maybe){ 0 };
}

static double part_of(uint64_t amount, uint64_t total)
{
    return (double)amount / (double)MAX(total, 1);
}

int64_t queue_size_delay_ms(struct queue *queue)
{
    struct planner *planner = queue->line->planner;
    const struct demand *demand = planner_demand(planner, queue);
    if (!demand)
        return 0;
    const struct need *wants = &demand->total, *has = &demand->partition->total;
    double part = MAX(MAX(part_of(wants->cpus, has->cpus), part_of(wants->gpus, has->gpus)),
                      part_of(wants->memory_bytes, has->memory_bytes));
    return priority_size_delay_ms(&planner->inventory->config->policy, planner_prediction_s(planner, queue),
                                  part);
}

static void leave_bed(struct queue *queue)
{
    if (!queue->bed)
        return;
    list_remove(&queue->bed->queues, &queue->bed_link);
    queue->bed->count--;
    queue->bed = NULL;
}

static void reposition(struct queue *queue)
{
    const struct queue_entry *head = queue_head(queue);
    if (!head)
        leave_bed(queue);
    if (head && !queue->bed) {
        queue->key_ms = head->since_ms + queue->size_delay_ms - priority_lead_ms(head->priority);
        heap_place(&queue->line->queues, &queue->link);
    } else {
        heap_remove(&queue->line->queues, &queue->link);
    }
    line_reposition(queue->line);
}

void queue_sleep(struct queue *queue, struct bed *bed)
{
    queue->bed = bed;
    queue->roused = false;
    list_append(&bed->queues, &queue->bed_link);
    bed->count++;
    reposition(queue);
}

void queue_wake(struct queue *queue)
{
    uint64_t lessons = queue->line->claimant->lessons + 1;
    if (queue->lessons != lessons || queue->mould->generation != queue->line->planner->inventory->generation)
        queue->size_delay_ms = queue_size_delay_ms(queue);
    queue->lessons = lessons;
    leave_bed(queue);
    reposition(queue);
}

void queue_rouse(struct queue *queue)
{
    struct planner *planner = queue->line->planner;
    queue->roused = planner->unfinished = true;
    queue_wake(queue);
}

void planner_enter(struct queue *queue, struct queue_entry *entry)
{
    struct planner *planner = queue->line->planner;
    entry->queue = queue;
    heap_place(&queue->entries, &entry->link);
    queue->line->waiting += entry->task_count;
    planner->version++;
    if (queue_head(queue) != entry)
        return;
    planner->disturbed |= queue != planner->serving;
    queue_rouse(queue);
}

void planner_withdraw(struct queue_entry *entry)
{
    struct queue *queue = entry->queue;
    if (!queue)
        return;
    struct planner *planner = queue->line->planner;
    planner->disturbed |=
        queue->bed && queue_head(queue) == entry; /* It may have been keeping something back. */
    planner->version++;
    heap_remove(&queue->entries, &entry->link);
    queue->line->waiting -= entry->task_count;
    reposition(queue);
    entry->queue = NULL;
}
