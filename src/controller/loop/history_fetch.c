#include "controller/loop/history_fetch.h"

#include "controller/loop/open_commit.h"
#include "model/job_names.h"

enum {
    MAX_FETCHED = 100000,                   /* One request may bring this many ended jobs back into memory. */
    MAX_FETCHED_ATTEMPTS = 3 * MAX_FETCHED, /* Their earlier attempts take memory too. */
    QUERIES_PER_READ = 512,                 /* Commits wait behind a read, so each read is kept short. */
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
    VECTOR(struct target) targets;    /* Sorted by id, with each id once. */
    size_t unread_count, next_target; /* No target before the next is unread. */
    struct job_query families;
    bool more_families;
    size_t records_read;
    struct ended_jobs ended; /* A later record replaces an earlier one with the same id. */
};

static struct target *find_target(const struct history_fetch *fetch, uint64_t id)
{
    return fetch->targets.count
               ? bsearch(&id, fetch->targets.items, fetch->targets.count, sizeof(struct target), u64s_compare)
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
            fetch->next_target = 0;
        }
    }
}

static bool has_all(const struct history_fetch *fetch)
{
    return !fetch->unread_count && !fetch->more_families;
}

/* A record that the fetch has already is up to date, because copy_endings follows every commit. *read_count
 * grows with each query. */
static bool read_id(struct history_fetch *fetch, struct store *store, uint64_t id, size_t *read_count,
                    struct error *err)
{
    struct ended_jobs *ended = &fetch->ended;
    struct job *job = map_get_id(&ended->jobs, id);
    *read_count += !job;
    if (!job && !store_find_last_attempt(store, id, &ended->arena, &job, err))
        return false;
    map_put_id(&ended->jobs, id, job);
    uint64_t array_id = job ? job->array_id : id;
    if (!array_id || map_get_id(&ended->arrays, array_id))
        return true;
    struct array *array;
    ++*read_count;
    if (!store_find_array(store, array_id, &ended->arena, &array, err))
        return false;
    map_put_id(&ended->arrays, array_id, array);
    return true;
}

static bool read_families(struct history_fetch *fetch, struct store *store, struct error *err)
{
    job_vector page = { 0 };
    if (!store_list_history(store, &fetch->families, &fetch->ended.arena, &page, &fetch->more_families, err))
        return false;
    vector_each (job, &page)
        map_put_id(&fetch->ended.jobs, job->id, job);
    fetch->records_read += page.count;
    return (fetch->ended.jobs.count <= MAX_FETCHED && fetch->records_read <= MAX_FETCHED_ATTEMPTS) ||
           error_set(err, ERR_TOO_LARGE, "that names more than %d ended jobs; name fewer tasks at a time",
                     MAX_FETCHED);
}

static bool read_slice(struct store_read *store_read, struct store *store, struct error *err)
{
    struct history_fetch *fetch = (struct history_fetch *)store_read;
    if (fetch->more_families && !read_families(fetch, store, err))
        return false;
    for (size_t read_count = 0;
         !fetch->more_families && fetch->next_target < fetch->targets.count && read_count < QUERIES_PER_READ;
         fetch->next_target++) {
        struct target *target = &fetch->targets.items[fetch->next_target];
        if (target->state != TARGET_UNREAD)
            continue;
        if (!read_id(fetch, store, target->id, &read_count, err))
            return false;
        mark_known(fetch, target);
    }
    return true;
}

static bool copy_endings(struct store_read *store_read, const struct core *core,
                         const struct changes *changes)
{
    struct history_fetch *fetch = (struct history_fetch *)store_read;
    struct arena *arena = &fetch->ended.arena;
    vector_each (job, &changes->ended) {
        struct target *target = find_target(fetch, job->id);
        /* An id stays live after its attempt is requeued, and an array's id stays live after the task with
         * that id has ended. */
        if (target && !core_is_live(core, job->id))
            mark_known(fetch, target);
        if (target || (fetch->plan->name_families && find_target(fetch, job_submitted_id(job))))
            map_put_id(&fetch->ended.jobs, job->id, record_copy(arena, &job_type, job));
    }
    /* Every array that ends is kept, even if the request does not name it, because the request may name one
     * of its tasks. */
    vector_each (array, &changes->arrays) {
        if (!array->ended)
            continue;
        struct target *target = find_target(fetch, array->id);
        if (target)
            mark_known(fetch, target);
        map_put_id(&fetch->ended.arrays, array->id, record_copy(arena, &array_type, array));
    }
    return has_all(fetch);
}

static void call_handler(struct peer *peer, const struct history_fetch_plan *plan, const void *request,
                         struct ended_jobs *ended_jobs)
{
    if (plan->take)
        plan->take(peer, request, ended_jobs);
    else
        plan->handle(peer, request, ended_jobs);
}

static bool use_ended_jobs(struct store_read *store_read, struct peer *peer)
{
    struct history_fetch *fetch = (struct history_fetch *)store_read;
    if (has_all(fetch))
        mark_gone_targets(fetch, peer->controller->core);
    if (!has_all(fetch))
        return true;
    call_handler(peer, fetch->plan, fetch->request, &fetch->ended);
    return false;
}

void history_fetch_free(struct ended_jobs *ended_jobs)
{
    map_free(&ended_jobs->jobs, NULL);
    map_free(&ended_jobs->arrays, NULL);
    arena_free(&ended_jobs->arena);
}

static void release(struct store_read *store_read)
{
    history_fetch_free(&((struct history_fetch *)store_read)->ended);
}

static void begin_fetch(struct peer *peer, const struct history_fetch_plan *plan, const void *request,
                        u64_vector *ids)
{
    struct history_fetch *fetch = store_read_new(struct history_fetch, peer);
    fetch->store_read.read = read_slice;
    fetch->store_read.on_commit = copy_endings;
    fetch->store_read.use = use_ended_jobs;
    fetch->store_read.release = release;
    fetch->plan = plan;
    fetch->request = record_copy(&fetch->store_read.arena, plan->type, request);
    if (plan->name_families)
        fetch->families.filter.jobs = plan->name_families(fetch->request)->jobs;
    job_names_merge_refs(&fetch->store_read.arena, &fetch->families.filter);
    fetch->more_families = fetch->families.filter.jobs.count;
    u64s_sort_unique(ids);
    vector_each (id, ids)
        arena_push(&fetch->store_read.arena, &fetch->targets, (struct target){ *id, TARGET_LIVE });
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
        call_handler(peer, plan, request, &(struct ended_jobs){ 0 });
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
