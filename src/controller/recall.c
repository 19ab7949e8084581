/* The core holds only live jobs, so a request that names others waits while they are read from the store.
 *
 * Jobs that end meanwhile are copied from the commits that end them. Reading those too would never catch up.
 */
#include "controller/controller.h"

enum {
    MOST_RECALLED = 100000, /* How many ended jobs one request may bring back into memory. */
    IDS_PER_READ = 256,     /* Commits wait behind a read. */
};

struct target {
    uint64_t id;
    enum {
        TARGET_LIVE, /* When it was last looked for. */
        TARGET_UNREAD,
        TARGET_KNOWN,
    } state;
};

struct recall {
    struct lookup lookup;
    const struct recall_plan *plan;
    const void *request;
    VECTOR(struct target) targets; /* In the order of their ids, each once. */
    size_t unread_count;
    struct job_query families;
    bool more_families;
    job_vector jobs; /* A later entry for an id is a later attempt. */
    VECTOR(struct array) arrays;
};

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static struct target *find_target(const struct recall *recall, uint64_t id)
{
    return recall->targets.count ? bsearch(&id, recall->targets.items, recall->targets.count,
                                           sizeof(struct target), compare_ids)
                                 : NULL;
}

static void mark_known(struct recall *recall, struct target *target)
{
    recall->unread_count -= target->state == TARGET_UNREAD;
    target->state = TARGET_KNOWN;
}

static void mark_gone_targets(struct recall *recall, const struct core *core)
{
    vector_each (target, &recall->targets) {
        if (target->state == TARGET_LIVE && !core_is_live(core, target->id)) {
            target->state = TARGET_UNREAD;
            recall->unread_count++;
        }
    }
}

static bool has_all(const struct recall *recall)
{
    return !recall->unread_count && !recall->more_families;
}

static bool read_id(struct recall *recall, struct store *store, uint64_t id, struct error *err)
{
    struct arena *arena = &recall->lookup.arena;
    struct job *job;
    struct array *array;
    if (!store_find_last_attempt(store, id, arena, &job, err) ||
        !store_find_array(store, job ? job_family(job) : id, arena, &array, err))
        return false;
    if (job)
        arena_push(arena, &recall->jobs, *job);
    if (array)
        arena_push(arena, &recall->arrays, *array);
    return true;
}

static bool read_families(struct recall *recall, struct store *store, struct error *err)
{
    return store_list_history(store, &recall->families, &recall->lookup.arena, &recall->jobs,
                              &recall->more_families, err) &&
           (recall->jobs.count <= MOST_RECALLED ||
            error_set(err, ERR_TOO_LARGE, "that names more than %d ended jobs; name fewer tasks at a time",
                      MOST_RECALLED));
}

static bool read_slice(struct lookup *lookup, struct store *store, struct error *err)
{
    struct recall *recall = (struct recall *)lookup;
    size_t read_count = 0;
    vector_each (target, &recall->targets) {
        if (target->state != TARGET_UNREAD)
            continue;
        if (read_count++ == IDS_PER_READ)
            return true;
        if (!read_id(recall, store, target->id, err))
            return false;
        mark_known(recall, target);
    }
    return !recall->more_families || read_families(recall, store, err);
}

static bool copy_endings(struct lookup *lookup, const struct core *core, const struct changes *changes)
{
    struct recall *recall = (struct recall *)lookup;
    struct arena *arena = &lookup->arena;
    vector_each (job, &changes->ended) {
        struct target *target = find_target(recall, job->id);
        /* An id outlasts a requeued attempt, and an array's outlasts the task that has it. */
        if (target && !core_is_live(core, job->id))
            mark_known(recall, target);
        if (target || (recall->plan->name_families && find_target(recall, job_family(job))))
            arena_push(arena, &recall->jobs, *(struct job *)record_copy(arena, &job_type, job));
    }
    /* Named or not, an array may be that of a task which is. */
    vector_each (array, &changes->arrays) {
        if (!array->ended)
            continue;
        struct target *target = find_target(recall, array->id);
        if (target)
            mark_known(recall, target);
        arena_push(arena, &recall->arrays, *(struct array *)record_copy(arena, &array_type, array));
    }
    return has_all(recall);
}

static bool use_past(struct lookup *lookup, struct peer *peer)
{
    struct recall *recall = (struct recall *)lookup;
    if (has_all(recall))
        mark_gone_targets(recall, peer->controller->core);
    if (!has_all(recall))
        return true;
    struct past past = { 0 };
    vector_each (job, &recall->jobs)
        map_put_id(&past.jobs, job->id, job);
    vector_each (array, &recall->arrays)
        map_put_id(&past.arrays, array->id, array);
    recall->plan->handle(peer, recall->request, &past);
    map_free(&past.jobs, NULL);
    map_free(&past.arrays, NULL);
    return false;
}

static void begin_recall(struct peer *peer, const struct recall_plan *plan, const void *request,
                         u64_vector *ids)
{
    struct recall *recall = lookup_new(struct recall, peer);
    recall->lookup.read = read_slice;
    recall->lookup.overhear = copy_endings;
    recall->lookup.use = use_past;
    recall->plan = plan;
    recall->request = record_copy(&recall->lookup.arena, plan->type, request);
    if (plan->name_families)
        recall->families.filter.jobs = plan->name_families(recall->request)->jobs;
    recall->more_families = recall->families.filter.jobs.count;
    vector_sort(ids, compare_ids);
    vector_each (id, ids) {
        if (id == ids->items || *id != id[-1])
            arena_push(&recall->lookup.arena, &recall->targets, (struct target){ *id, TARGET_LIVE });
    }
    mark_gone_targets(recall, peer->controller->core);
}

static bool are_all_live(const struct core *core, const u64_vector *ids)
{
    vector_each (id, ids) {
        if (!core_is_live(core, *id))
            return false;
    }
    return true;
}

void recall_then(struct peer *peer, const struct recall_plan *plan, const void *request)
{
    u64_vector ids = { 0 };
    plan->name_ids(request, &ids);
    if (!plan->name_families && are_all_live(peer->controller->core, &ids))
        plan->handle(peer, request, &(struct past){ 0 });
    else
        begin_recall(peer, plan, request, &ids);
    vector_free(&ids);
}

void recall_name_targets(const struct dependency *dependency, u64_vector *ids)
{
    vector_each (condition, &dependency->conditions) {
        if (condition->kind != CONDITION_SINGLETON)
            vector_push(ids, condition->job);
    }
}
