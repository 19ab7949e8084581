/* The core holds only live jobs, so a request that names others waits while they are read from the store. */
#include "controller/controller.h"

/* How many ended jobs one request may bring back into memory. */
enum {
    MOST_RECALLED = 100000
};

struct recall {
    struct lookup lookup;
    const struct recall_plan *plan;
    const void *request;
    u64_vector ids; /* Every id asked about, of which the first `ids_read` have been. */
    size_t ids_read;
    bool families_read;
    job_vector jobs; /* A later entry for an id is a later attempt. */
    VECTOR(struct array) arrays;
};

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

static bool read_families(struct recall *recall, struct store *store, const struct job_filter *filter,
                          struct error *err)
{
    struct job_query query = { .filter.jobs = filter->jobs };
    for (bool more = filter->jobs.count; more;) {
        if (!store_list_history(store, &query, &recall->lookup.arena, &recall->jobs, &more, err))
            return false;
        if (recall->jobs.count > MOST_RECALLED)
            return error_set(err, ERR_TOO_LARGE,
                             "that names more than %d ended jobs; name fewer tasks at a time", MOST_RECALLED);
    }
    return true;
}

static bool read_past(struct lookup *lookup, struct store *store, struct error *err)
{
    struct recall *recall = (struct recall *)lookup;
    for (; recall->ids_read < recall->ids.count; recall->ids_read++) {
        if (!read_id(recall, store, recall->ids.items[recall->ids_read], err))
            return false;
    }
    bool wanted = recall->plan->name_families && !recall->families_read;
    recall->families_read = true;
    return !wanted || read_families(recall, store, recall->plan->name_families(recall->request), err);
}

/* The ids that the request names, are not live, and are not in `asked`. The caller frees them. */
static u64_vector missing_ids(const struct peer *peer, const struct recall_plan *plan, const void *request,
                              const u64_vector *asked)
{
    struct map seen = { 0 };
    u64_vector ids = { 0 };
    size_t kept = 0;
    vector_each (id, asked)
        map_put_id(&seen, *id, &seen);
    plan->name_ids(request, &ids);
    vector_each (id, &ids) {
        if (core_is_live(peer->controller->core, *id) || map_get_id(&seen, *id))
            continue;
        map_put_id(&seen, *id, &seen);
        ids.items[kept++] = *id;
    }
    ids.count = kept;
    map_free(&seen, NULL);
    return ids;
}

/* Takes `ids`. */
static bool ask_for(struct recall *recall, u64_vector ids)
{
    bool any = ids.count;
    vector_each (id, &ids)
        arena_push(&recall->lookup.arena, &recall->ids, *id);
    vector_free(&ids);
    return any;
}

static bool use_past(struct lookup *lookup, struct peer *peer)
{
    struct recall *recall = (struct recall *)lookup;
    /* More of them may have ended while these were being read. */
    if (ask_for(recall, missing_ids(peer, recall->plan, recall->request, &recall->ids)))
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

void recall_then(struct peer *peer, const struct recall_plan *plan, const void *request)
{
    u64_vector ids = missing_ids(peer, plan, request, &(u64_vector){ 0 });
    if (!ids.count && !plan->name_families) {
        vector_free(&ids);
        plan->handle(peer, request, &(struct past){ 0 });
        return;
    }
    struct recall *recall = lookup_new(struct recall, peer);
    recall->lookup.read = read_past;
    recall->lookup.use = use_past;
    recall->plan = plan;
    recall->request = record_copy(&recall->lookup.arena, plan->type, request);
    ask_for(recall, ids);
}

void recall_name_targets(const struct dependency *dependency, u64_vector *ids)
{
    vector_each (condition, &dependency->conditions) {
        if (condition->kind != CONDITION_SINGLETON)
            vector_push(ids, condition->job);
    }
}
