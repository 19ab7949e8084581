#include "controller/loop/history_fetch.h"

#include "controller/loop/open_commit.h"

enum {
    MAX_FETCHED = 100000, /* One request may bring this many ended jobs back into memory. */
    IDS_PER_READ = 256,   /* Commits wait behind a read, so each read is kept short. */
};

struct target {
    uint64_t id;
    enum {
        TARGET_LIVE, /* The job was live when it was last looked for. */
        TARGET_UNREAD,
        TARGET_KNOWN,
    } state;
};

struct history_fetch {
    struct store_read store_read;
    const struct history_fetch_plan *plan;
    const void *request;
    VECTOR(struct target) targets; /* Sorted by id, with each id once. */
    size_t unread_count;
    struct job_query families;
    bool more_families;
    job_vector jobs; /* Of two entries with the same id, the later one is the later attempt. */
    VECTOR(struct array) arrays;
};

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static struct target *find_target(const struct history_fetch *fetch, uint64_t id)
{
    return fetch->targets.count
               ? bsearch(&id, fetch->targets.items, fetch->targets.count, sizeof(struct target), compare_ids)
               : NULL;
}

static void mark_known(struct history_fetch *fetch, struct target *target)
{
    fetch->unread_count -= target->state == TARGET_UNREAD;
    target->state = TARGET_KNOWN;
}

static void mark_gone_targets(struct history_fetch *fetch, const struct core *core)
{
    vector_each (target, &fetch->targets) {
        if (target->state == TARGET_LIVE && !core_is_live(core, target->id)) {
            target->state = TARGET_UNREAD;
            fetch->unread_count++;
        }
    }
}

static bool has_all(const struct history_fetch *fetch)
{
    return !fetch->unread_count && !fetch->more_families;
}

static bool read_id(struct history_fetch *fetch, struct store *store, uint64_t id, struct error *err)
{
    struct arena *arena = &fetch->store_read.arena;
    struct job *job;
    struct array *array;
    if (!store_find_last_attempt(store, id, arena, &job, err) ||
        !store_find_array(store, job ? job_family(job) : id, arena, &array, err))
        return false;
    if (job)
        arena_push(arena, &fetch->jobs, *job);
    if (array)
        arena_push(arena, &fetch->arrays, *array);
    return true;
}

static bool read_families(struct history_fetch *fetch, struct store *store, struct error *err)
{
    return store_list_history(store, &fetch->families, &fetch->store_read.arena, &fetch->jobs,
                              &fetch->more_families, err) &&
           (fetch->jobs.count <= MAX_FETCHED ||
            error_set(err, ERR_TOO_LARGE, "that names more than %d ended jobs; name fewer tasks at a time",
                      MAX_FETCHED));
}

static bool read_slice(struct store_read *store_read, struct store *store, struct error *err)
{
    struct history_fetch *fetch = (struct history_fetch *)store_read;
    size_t read_count = 0;
    vector_each (target, &fetch->targets) {
        if (target->state != TARGET_UNREAD)
            continue;
        if (read_count++ == IDS_PER_READ)
            return true;
        if (!read_id(fetch, store, target->id, err))
            return false;
        mark_known(fetch, target);
    }
    return !fetch->more_families || read_families(fetch, store, err);
}

static bool copy_endings(struct store_read *store_read, const struct core *core,
                         const struct changes *changes)
{
    struct history_fetch *fetch = (struct history_fetch *)store_read;
    struct arena *arena = &store_read->arena;
    vector_each (job, &changes->ended) {
        struct target *target = find_target(fetch, job->id);
        /* An id stays live after its attempt is requeued, and an array's id stays live after the task with
         * that id has ended. */
        if (target && !core_is_live(core, job->id))
            mark_known(fetch, target);
        if (target || (fetch->plan->name_families && find_target(fetch, job_family(job))))
            arena_push(arena, &fetch->jobs, *(struct job *)record_copy(arena, &job_type, job));
    }
    /* Every array that ends is kept, even if the request does not name it, because the request may name one
     * of its tasks. */
    vector_each (array, &changes->arrays) {
        if (!array->ended)
            continue;
        struct target *target = find_target(fetch, array->id);
        if (target)
            mark_known(fetch, target);
        arena_push(arena, &fetch->arrays, *(struct array *)record_copy(arena, &array_type, array));
    }
    return has_all(fetch);
}

static bool use_ended_jobs(struct store_read *store_read, struct peer *peer)
{
    struct history_fetch *fetch = (struct history_fetch *)store_read;
    if (has_all(fetch))
        mark_gone_targets(fetch, peer->controller->core);
    if (!has_all(fetch))
        return true;
    struct ended_jobs ended_jobs = { 0 };
    vector_each (job, &fetch->jobs)
        map_put_id(&ended_jobs.jobs, job->id, job);
    vector_each (array, &fetch->arrays)
        map_put_id(&ended_jobs.arrays, array->id, array);
    fetch->plan->handle(peer, fetch->request, &ended_jobs);
    map_free(&ended_jobs.jobs, NULL);
    map_free(&ended_jobs.arrays, NULL);
    return false;
}

static void begin_fetch(struct peer *peer, const struct history_fetch_plan *plan, const void *request,
                        u64_vector *ids)
{
    struct history_fetch *fetch = store_read_new(struct history_fetch, peer);
    fetch->store_read.read = read_slice;
    fetch->store_read.on_commit = copy_endings;
    fetch->store_read.use = use_ended_jobs;
    fetch->plan = plan;
    fetch->request = record_copy(&fetch->store_read.arena, plan->type, request);
    if (plan->name_families)
        fetch->families.filter.jobs = plan->name_families(fetch->request)->jobs;
    fetch->more_families = fetch->families.filter.jobs.count;
    vector_sort(ids, compare_ids);
    vector_each (id, ids) {
        if (id == ids->items || *id != id[-1])
            arena_push(&fetch->store_read.arena, &fetch->targets, (struct target){ *id, TARGET_LIVE });
    }
    mark_gone_targets(fetch, peer->controller->core);
}

static bool are_all_live(const struct core *core, const u64_vector *ids)
{
    vector_each (id, ids) {
        if (!core_is_live(core, *id))
            return false;
    }
    return true;
}

void history_fetch_then(struct peer *peer, const struct history_fetch_plan *plan, const void *request)
{
    u64_vector ids = { 0 };
    plan->name_ids(request, &ids);
    if (!plan->name_families && are_all_live(peer->controller->core, &ids))
        plan->handle(peer, request, &(struct ended_jobs){ 0 });
    else
        begin_fetch(peer, plan, request, &ids);
    vector_free(&ids);
}

void history_fetch_name_targets(const struct dependency *dependency, u64_vector *ids)
{
    vector_each (condition, &dependency->conditions) {
        if (condition->kind != CONDITION_SINGLETON)
            vector_push(ids, condition->job);
    }
}
