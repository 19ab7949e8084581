#include "controller/requests/explain/dependency_lookup.h"

#include "controller/requests/privacy.h"

/* Only this many of an array's live tasks are searched for a task that is held. */
enum {
    TASKS_SEARCHED = 32
};

static const struct job *find_singleton(struct dependency_lookup *lookup, const struct job *waiter)
{
    uint32_t uid = waiter->spec->uid;
    const char *name = waiter->spec->name;
    struct job_filter filter = { .uids = { .items = &uid, .count = 1 },
                                 .names = { .items = &name, .count = 1 } };
    job_vector found = { 0 };
    for (uint64_t after = 0; !found.count && after < waiter->id;) {
        if (!core_list_jobs(lookup->core, &filter, &after, 1, lookup->arena, &found))
            break;
    }
    return found.count && found.items[0].id != waiter->id ? &found.items[0] : NULL;
}

static const struct job *find_live(struct dependency_lookup *lookup, struct job_ref ref)
{
    job_vector found = { 0 };
    core_list_jobs(lookup->core, &(struct job_filter){ .jobs = { .items = &ref, .count = 1 } },
                   &(uint64_t){ 0 }, TASKS_SEARCHED, lookup->arena, &found);
    vector_each (job, &found) {
        if (job->hold != HOLD_NONE)
            return job;
    }
    return found.count ? &found.items[0] : NULL;
}

static const struct job *find_ended(struct dependency_lookup *lookup, struct dependency_query query)
{
    vector_each (job, lookup->ended) {
        if (job_ref_names(&query.ref, job) && (query.states & JOB_STATE_BIT(job->state)))
            return job;
    }
    arena_push(lookup->arena, &lookup->missing, query);
    return NULL;
}

static const struct job *find_target(struct dependency_lookup *lookup, const struct job *waiter,
                                     const struct condition *condition)
{
    if (condition->kind == CONDITION_SINGLETON)
        return find_singleton(lookup, waiter);
    struct job_ref ref = { .id = condition->job };
    bool corresponds = condition->kind == CONDITION_AFTER_CORR && condition->on_array;
    struct maybe task = corresponds && !condition->task.set ? waiter->task : condition->task;
    if (task.set)
        ref.tasks = arena_printf(lookup->arena, "%" PRId64, task.value);
    else if (corresponds)
        ref.tasks = waiter->tasks;
    if (condition->verdict != VERDICT_FAILED)
        return find_live(lookup, ref);
    uint32_t success = JOB_STATE_BIT(JOB_COMPLETED), failure = ~(success | JOB_STATE_BIT(JOB_REQUEUED));
    return find_ended(lookup, (struct dependency_query){
                                  ref, condition->kind == CONDITION_AFTER_NOT_OK ? success : failure });
}

const struct job *dependency_lookup_find(void *context, const struct job *waiter,
                                         const struct condition *condition)
{
    struct dependency_lookup *lookup = context;
    const struct job *job = find_target(lookup, waiter, condition);
    return job && lookup->viewer && privacy_hides_job(lookup->viewer, ASPECT_PRESENCE, job) ? NULL : job;
}
