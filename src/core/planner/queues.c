/* queues.c: keeps the nested queues that planner.h draws. It makes and frees each level, and keeps each heap
 * in order. */
#include "core/planner/parts.h"

#include "core/planner/job_mix.h"
#include "core/planner/unsatisfiable.h"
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

/* A partition's tier and the right to preempt outrank any time spent waiting. The result is negative if
 * `left` goes first. */
static int compare_ranks(const struct user_queues *left, const struct user_queues *right)
{
    int comparison = COMPARE(right->partition_queues->tier, left->partition_queues->tier);
    return comparison ? comparison : COMPARE(right->preempts, left->preempts);
}

bool user_queues_comes_before(const struct heap_link *a, const struct heap_link *b)
{
    const struct user_queues *left = CONTAINER_OF(a, struct user_queues, link),
                             *right = CONTAINER_OF(b, struct user_queues, link);
    int comparison = compare_ranks(left, right);
    comparison = comparison ? comparison : COMPARE(left->key_ms, right->key_ms);
    return comparison ? comparison < 0
                      : queue_comes_before(heap_first(&left->queues), heap_first(&right->queues));
}

int64_t queue_entry_delay_ms(const struct queue_entry *entry)
{
    int64_t lead_ms = entry->queue->class->partition_queues->served_backlog_ms - entry->since_ms;
    return lead_ms >= 0 ? MIN(entry->queue->size_delay_ms, lead_ms) : entry->queue->size_delay_ms;
}

int64_t queue_entry_arrival_ms(const struct queue_entry *entry)
{
    return MAX(entry->since_ms + queue_entry_delay_ms(entry), entry->queue->user_queues->earliest_ms);
}

/* Returns the time that orders the entry among its own user's jobs. */
static int64_t own_key_ms(const struct queue_entry *entry)
{
    return entry->since_ms + entry->queue->size_delay_ms - priority_lead_ms(entry->priority);
}

int64_t queue_entry_key_ms(const struct queue_entry *entry)
{
    return queue_entry_arrival_ms(entry) + entry->queue->user_queues->delay_ms -
           priority_lead_ms(entry->priority);
}

bool planner_is_ahead(const struct queue_entry *one, const struct queue_entry *other)
{
    const struct user_queues *left = one->queue->user_queues, *right = other->queue->user_queues;
    int comparison = compare_ranks(left, right);
    if (!comparison && left != right)
        comparison = COMPARE(queue_entry_key_ms(one), queue_entry_key_ms(other));
    if (!comparison && one->queue != other->queue)
        comparison = COMPARE(own_key_ms(one), own_key_ms(other));
    return comparison ? comparison < 0 : queue_entry_comes_before(&one->link, &other->link);
}

static void user_queues_reposition(struct user_queues *user_queues)
{
    struct heap_link *first = heap_first(&user_queues->queues);
    if (!first) {
        heap_remove(&user_queues->partition_queues->by_user, &user_queues->link);
        return;
    }
    user_queues->key_ms = queue_entry_key_ms(queue_head(CONTAINER_OF(first, struct queue, link)));
    heap_place(&user_queues->partition_queues->by_user, &user_queues->link);
}

void user_queues_follow_policy(struct user_queues *user_queues)
{
    const struct policy_config *policy = &user_queues->planner->inventory->config->policy;
    user_queues->delay_ms = priority_user_delay_ms(policy, user_queues->user_usage);
    user_queues->preempts =
        policy->preempt_basis == PREEMPT_BY_QOS && user_queues->user_usage->live_qos->record->preempts;
    if (policy->by_arrival)
        user_queues->earliest_ms = 0;
    user_queues_reposition(user_queues);
}

bool partition_starts_jobs(const struct live_partition *partition)
{
    return partition->settings.state == PARTITION_UP || partition->settings.state == PARTITION_DRAIN;
}

void partition_queues_refresh(struct planner *planner, struct partition_queues *partition_queues)
{
    if (partition_queues->generation == planner->inventory->generation)
        return;
    AUTO_ARENA struct arena scratch = { 0 };
    string_vector partitions = text_split(&scratch, partition_queues->key, ",");
    partition_queues->generation = planner->inventory->generation;
    partition_queues->partitions.count = partition_queues->tier = 0;
    vector_each (name, &partitions) {
        const struct live_partition *partition = inventory_find_partition(planner->inventory, *name);
        if (partition && partition_starts_jobs(partition)) {
            vector_push(&partition_queues->partitions, partition);
            partition_queues->tier = MAX(partition_queues->tier, partition->settings.tier);
        }
    }
}

static struct partition_queues *join_partition_queues(struct planner *planner, const char *partitions)
{
    struct partition_queues *partition_queues = map_get_text(&planner->partition_queues_by_key, partitions);
    if (!partition_queues) {
        partition_queues = xmalloc(sizeof *partition_queues);
        *partition_queues = (struct partition_queues){ .key = xstrdup(partitions),
                                                       .by_user.comes_before = user_queues_comes_before };
        backfill_kind_init(&partition_queues->cpu_jobs);
        backfill_kind_init(&partition_queues->gpu_jobs);
        map_put_text(&planner->partition_queues_by_key, partitions, partition_queues);
        list_append(&planner->all_partition_queues, &partition_queues->link);
    }
    partition_queues->references++;
    return partition_queues;
}

static void leave_partition_queues(struct planner *planner, struct partition_queues *partition_queues)
{
    if (--partition_queues->references)
        return;
    map_put_text(&planner->partition_queues_by_key, partition_queues->key, NULL);
    list_remove(&planner->all_partition_queues, &partition_queues->link);
    heap_free(&partition_queues->by_user);
    backfill_kind_free(&partition_queues->cpu_jobs);
    backfill_kind_free(&partition_queues->gpu_jobs);
    vector_free(&partition_queues->partitions);
    free(partition_queues->key);
    free(partition_queues);
}

static bool wants_gpus(const struct resources *asked)
{
    return resources_gpu_count(asked, 1) || asked->gpu_memory_bytes || gres_count(&asked->gres, SHARD, NULL);
}

static struct shape_class *find_class(struct planner *planner, const struct shape *shape)
{
    AUTO_BUFFER struct buffer key = { 0 };
    record_fingerprint(&shape_type, shape, &key);
    struct shape_class *class = map_get(&planner->classes, key.data, key.size);
    if (!class) {
        class = xmalloc(sizeof *class);
        *class = (struct shape_class){ record_clone(&shape_type, shape),
                                       join_partition_queues(planner, shape->partition) };
        class->tally = job_mix_acquire(planner->mix, shape);
        class->kind = wants_gpus(&shape->resources) ? &class->partition_queues->gpu_jobs
                                                    : &class->partition_queues->cpu_jobs;
        map_put(&planner->classes, key.data, key.size, class);
    }
    return class;
}

static void leave_class(struct planner *planner, struct shape_class *class)
{
    if (--class->references)
        return;
    AUTO_BUFFER struct buffer key = { 0 };
    record_fingerprint(&shape_type, class->shape, &key);
    map_put(&planner->classes, key.data, key.size, NULL);
    leave_partition_queues(planner, class->partition_queues);
    job_mix_release(planner->mix, class->tally);
    vector_free(&class->demands);
    free(class->reach.hosts);
    free(class->shape);
    free(class);
}

static struct user_queues *join_user_queues(struct planner *planner,
                                            struct partition_queues *partition_queues,
                                            struct user_usage *user_usage)
{
    const void *key[] = { partition_queues, user_usage };
    struct user_queues *user_queues = map_get(&planner->by_user, key, sizeof key);
    if (!user_queues) {
        user_queues = xmalloc(sizeof *user_queues);
        *user_queues = (struct user_queues){ .planner = planner,
                                             .partition_queues = partition_queues,
                                             .user_usage = user_usage,
                                             .queues.comes_before = queue_comes_before };
        map_put(&planner->by_user, key, sizeof key, user_queues);
        user_usage->users++;
        user_queues_follow_policy(user_queues);
    }
    user_queues->references++;
    return user_queues;
}

static void leave_user_queues(struct planner *planner, struct user_queues *user_queues)
{
    if (--user_queues->references)
        return;
    const void *key[] = { user_queues->partition_queues, user_queues->user_usage };
    map_put(&planner->by_user, key, sizeof key, NULL);
    user_queues->user_usage->users--;
    heap_free(&user_queues->queues);
    free(user_queues);
}

struct queue *planner_acquire_queue(struct planner *planner, const struct shape *shape,
                                    struct user_usage *user_usage)
{
    struct shape_class *class = find_class(planner, shape);
    const void *key[] = { class, user_usage };
    struct queue *queue = map_get(&planner->queues, key, sizeof key);
    if (!queue) {
        queue = xmalloc(sizeof *queue);
        *queue =
            (struct queue){ .class = class,
                            .user_queues = join_user_queues(planner, class->partition_queues, user_usage),
                            .entries.comes_before = queue_entry_comes_before };
        map_put(&planner->queues, key, sizeof key, queue);
        class->references++;
    }
    return planner_retain_queue(queue);
}

/* The key is the list of the parts' queues, which cannot equal the key of an ordinary queue. */
static size_t key_size(const queue_vector *parts)
{
    return parts->count * sizeof(struct queue *);
}

struct queue *planner_acquire_het_queue(struct planner *planner, const queue_vector *parts)
{
    struct queue *queue = map_get(&planner->queues, parts->items, key_size(parts));
    if (!queue) {
        queue = xmalloc(sizeof *queue);
        *queue = (struct queue){ .class = parts->items[0]->class,
                                 .user_queues = parts->items[0]->user_queues,
                                 .het = xcalloc(1, sizeof *queue->het),
                                 .entries.comes_before = queue_entry_comes_before };
        vector_each (part, parts)
            vector_push(&queue->het->parts, planner_retain_queue(*part));
        queue->class->partition_queues->het_queues++;
        map_put(&planner->queues, parts->items, key_size(parts), queue);
    }
    return planner_retain_queue(queue);
}

static void leave_parts(struct planner *planner, struct queue *queue)
{
    queue_vector *parts = &queue->het->parts;
    map_put(&planner->queues, parts->items, key_size(parts), NULL);
    queue->class->partition_queues->het_queues--;
    vector_each (part, parts)
        planner_release_queue(planner, *part);
    vector_free(parts);
    free(queue->het);
}

struct queue *planner_retain_queue(struct queue *queue)
{
    queue->references++;
    return queue;
}

void planner_release_queue(struct planner *planner, struct queue *queue)
{
    if (--queue->references)
        return;
    if (queue->het) {
        leave_parts(planner, queue);
    } else {
        const void *key[] = { queue->class, queue->user_queues->user_usage };
        map_put(&planner->queues, key, sizeof key, NULL);
        leave_user_queues(planner, queue->user_queues);
        leave_class(planner, queue->class);
    }
    heap_free(&queue->entries);
    free(queue);
}

void planner_count_tasks(struct queue *queue, int64_t change)
{
    queue->user_queues->tasks += (uint64_t)change;
    if (change > 0)
        job_mix_count_submission(queue->user_queues->planner->mix, queue->class->tally);
    user_usage_count_submitted(queue->user_queues->user_usage, change);
}

uint64_t planner_tasks_in(const struct planner *planner, const char *partition,
                          const struct user_usage *user_usage, enum quota_scope scope)
{
    uint64_t tasks = 0;
    map_each (entry, &planner->by_user) {
        const struct user_queues *user_queues = entry->value;
        bool counts = scope == SCOPE_USER
                          ? user_queues->user_usage->record.uid == user_usage->record.uid
                          : scope != SCOPE_ACCOUNT ||
                                user_queues->user_usage->member->parent == user_usage->member->parent;
        tasks +=
            counts && text_list_has(user_queues->partition_queues->key, partition) ? user_queues->tasks : 0;
    }
    return tasks;
}

struct user_usage *planner_user_usage(const struct queue *queue)
{
    return queue->user_queues->user_usage;
}

struct user_usage *planner_user_usage_in(struct planner *planner, const struct queue *queue,
                                         const struct live_partition *partition)
{
    const struct user_usage *own = queue->user_queues->user_usage;
    const struct live_qos *live_qos =
        partition ? ledger_find_qos(planner->ledger, partition->settings.qos) : NULL;
    if (!live_qos || live_qos == own->live_qos)
        return NULL;
    return ledger_user_usage(planner->ledger, own->record.uid, own->record.account, partition->settings.qos);
}

static int compare_tiers(const void *a, const void *b)
{
    const struct live_partition *left = ((const struct demand *)a)->partition,
                                *right = ((const struct demand *)b)->partition;
    int comparison = COMPARE(right->settings.tier, left->settings.tier);
    return comparison ? comparison : COMPARE((uintptr_t)left, (uintptr_t)right);
}

/* Works out the shape's demand in each partition that could run it. If the first partition could not, `err`
 * says why. */
static void work_out(struct planner *planner, struct shape_class *class, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    string_vector partitions = text_split(&scratch, class->shape->partition, ",");
    vector_free(&class->demands);
    class->demands.items = xcalloc(partitions.count, sizeof(struct demand));
    class->generation = planner->inventory->generation;
    error_fill(err, ERR_NO_PARTITION, "no partition is named; `sinfo` lists them");
    struct error later;
    vector_each (partition, &partitions) {
        class->demands.count += demand_work_out(&scratch, planner->inventory, class->shape, *partition,
                                                &class->demands.items[class->demands.count],
                                                partition == partitions.items ? err : &later);
    }
    vector_sort(&class->demands, compare_tiers);
    planner->work += UINT64_C(16) * QUEUE_WORK;
}

void queue_refresh(struct planner *planner, struct queue *queue)
{
    inventory_lay_out(planner->inventory);
    partition_queues_refresh(planner, queue->class->partition_queues);
    if (queue->class->generation != planner->inventory->generation)
        work_out(planner, queue->class, &(struct error){ 0 });
    for (size_t i = 1; queue->het && i < queue->het->parts.count; i++)
        queue_refresh(planner, queue->het->parts.items[i]);
}

const struct demand *planner_demand(struct planner *planner, struct queue *queue)
{
    queue_refresh(planner, queue);
    return queue->class->demands.count ? queue->class->demands.items : NULL;
}

bool planner_check(struct planner *planner, struct queue *queue, struct error *err)
{
    struct shape_class *class = queue->class;
    if (!planner_demand(planner, queue))
        work_out(planner, class, err);
    if (!class->demands.count || !planner->inventory->has_owners)
        return class->demands.count;
    AUTO_ARENA struct arena scratch = { 0 };
    struct window window = try_start_window(planner, queue, (struct span){ 0 });
    struct placement unused;
    window.timeless = true;
    vector_each (demand, &class->demands) {
        if (placement_find(&scratch, demand, CAPACITY_CONFIGURED, &window, &unused) ||
            !placement_find(&scratch, demand, CAPACITY_CONFIGURED, NULL, &unused))
            return true;
    }
    /* The job would fit only on nodes that other users have joined, and it may not use those. */
    return unsatisfiable_explain(class->demands.items, err);
}

struct maybe planner_prediction_s(struct planner *planner, struct queue *queue)
{
    const struct demand *demand = planner_demand(planner, queue);
    return demand ? prediction_of(&queue->user_queues->user_usage->record, demand->total.cpus,
                                  demand->time_limit_s)
                  : (struct maybe){ 0 };
}

static double part_of(uint64_t amount, uint64_t total)
{
    return (double)amount / (double)MAX(total, 1);
}

double queue_part_of_partition(const struct queue *queue, const struct amounts *amounts)
{
    if (!queue->class->demands.count)
        return 0;
    const struct amounts *has = &queue->class->demands.items->partition->total;
    return MAX(MAX(part_of(amounts->cpus, has->cpus), part_of(amounts->gpus, has->gpus)),
               part_of(amounts->memory_bytes, has->memory_bytes));
}

static double part_needed(const struct queue *queue)
{
    return queue->class->demands.count ? queue_part_of_partition(queue, &queue->class->demands.items->total)
                                       : 0;
}

int64_t queue_size_delay_ms(struct queue *queue)
{
    struct planner *planner = queue->user_queues->planner;
    int64_t length_s = priority_length_s(planner_prediction_s(planner, queue));
    return priority_size_delay_ms(&planner->inventory->config->policy, length_s, part_needed(queue));
}

static void leave_blocked_list(struct queue *queue)
{
    if (!queue->blocked)
        return;
    list_remove(&queue->blocked->queues, &queue->blocked_list_link);
    queue->blocked->count--;
    queue->blocked = NULL;
}

static void reposition(struct queue *queue)
{
    const struct queue_entry *head = queue_head(queue);
    if (!head)
        leave_blocked_list(queue);
    if (head && !queue->blocked) {
        queue->key_ms = own_key_ms(head);
        heap_place(&queue->user_queues->queues, &queue->link);
    } else {
        heap_remove(&queue->user_queues->queues, &queue->link);
    }
    backfill_order_place(queue, head && !queue->blocked);
    user_queues_reposition(queue->user_queues);
}

void queue_block(struct queue *queue, struct blocked_list *blocked)
{
    queue->blocked = blocked;
    queue->is_retry = false;
    list_append(&blocked->queues, &queue->blocked_list_link);
    blocked->count++;
    reposition(queue);
}

void queue_unblock(struct queue *queue)
{
    uint64_t version = queue->user_queues->user_usage->ended_jobs + 1;
    struct planner *planner = queue->user_queues->planner;
    if (queue->size_delay_version != version || queue->class->generation != planner->inventory->generation) {
        queue->size_delay_ms = queue_size_delay_ms(queue);
        queue->length_s = priority_length_s(planner_prediction_s(planner, queue));
        queue->part = part_needed(queue);
    }
    queue->size_delay_version = version;
    leave_blocked_list(queue);
    reposition(queue);
}

void queue_retry(struct queue *queue)
{
    struct planner *planner = queue->user_queues->planner;
    queue->is_retry = planner->unfinished = true;
    queue_unblock(queue);
}

void planner_enqueue(struct queue *queue, struct queue_entry *entry)
{
    struct planner *planner = queue->user_queues->planner;
    entry->queue = queue->het ? planner_retain_queue(queue) : queue;
    heap_place(&queue->entries, &entry->link);
    job_mix_count_waiting(planner->mix, queue->class->tally, entry->task_count);
    backlog_note_arrival(entry);
    queue->user_queues->waiting += entry->task_count;
    planner->version++;
    if (queue_head(queue) != entry)
        return;
    planner->has_changed |= queue != planner->current_queue;
    queue_retry(queue);
}

void planner_withdraw(struct queue_entry *entry)
{
    struct queue *queue = entry->queue;
    if (!queue)
        return;
    struct planner *planner = queue->user_queues->planner;
    /* A blocked head may have had a slot that kept other jobs waiting. */
    planner->has_changed |= queue->blocked && queue_head(queue) == entry;
    planner->version++;
    heap_remove(&queue->entries, &entry->link);
    job_mix_count_waiting(planner->mix, queue->class->tally, -(int64_t)entry->task_count);
    queue->user_queues->waiting -= entry->task_count;
    reposition(queue);
    entry->queue = NULL;
    if (queue->het)
        planner_release_queue(planner, queue);
}
