#include "core/lifecycle/targets.h"

#include "core/lifecycle/tables.h"

static const struct array *ended_array(const struct core *core, const struct ended_jobs *ended_jobs,
                                       uint64_t id)
{
    const struct array *kept = map_get_id(&core->kept_ends.arrays, id);
    return kept || !ended_jobs ? kept : map_get_id(&ended_jobs->arrays, id);
}

const struct job *targets_find_job(const struct core *core, const struct ended_jobs *ended_jobs, uint64_t id)
{
    const struct live_job *job = tables_find_job(core, id);
    const struct job *known = job ? &job->record : map_get_id(&core->kept_ends.jobs, id);
    return known || !ended_jobs ? known : map_get_id(&ended_jobs->jobs, id);
}

void targets_free_outcomes(struct task_outcomes *outcomes)
{
    for (size_t i = 0; i < COUNT_OF(outcomes->parsed); i++)
        ranges_free(&outcomes->parsed[i]);
}

bool targets_find_array(const struct core *core, const struct ended_jobs *ended_jobs, uint64_t id,
                        struct task_outcomes *outcomes)
{
    const struct live_array *live = tables_find_array(core, id);
    const struct array *ended = ended_array(core, ended_jobs, id);
    if (live) {
        *outcomes = (struct task_outcomes){
            .live = live, .indices = &live->indices, .succeeded = &live->succeeded, .failed = &live->failed
        };
    } else if (ended) {
        *outcomes = (struct task_outcomes){ .indices = &outcomes->parsed[0],
                                            .succeeded = &outcomes->parsed[1],
                                            .failed = &outcomes->parsed[2] };
        const char *texts[] = { ended->indices, ended->succeeded, ended->failed };
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            ranges_parse_stored(&outcomes->parsed[i], texts[i]);
    }
    return live || ended;
}

struct progress targets_job_progress(const struct job *job)
{
    bool ended = job_state_is_final(job->state);
    return (struct progress){ job->allocation || ended, ended, job->state == JOB_COMPLETED,
                              job->allocation ? job->allocation->start_ms : maybe_or(job->end_ms, 0) };
}

struct progress targets_task_progress(const struct core *core, const struct task_outcomes *outcomes,
                                      uint32_t task, bool start_matters)
{
    bool succeeded = ranges_contain(outcomes->succeeded, task),
         ended = succeeded || ranges_contain(outcomes->failed, task);
    const struct live_job *single =
        !ended && start_matters && outcomes->live ? map_get_id(&outcomes->live->singles, task) : NULL;
    if (single)
        return targets_job_progress(&single->record);
    return (struct progress){ ended, ended, succeeded, core->now_ms };
}

struct progress targets_array_progress(const struct core *core, const struct task_outcomes *outcomes)
{
    bool ended = !outcomes->live || !outcomes->live->members.first;
    return (struct progress){ ended || !outcomes->live->pending_members, ended,
                              ranges_empty(outcomes->failed), core->now_ms };
}

static void push_targets(const struct dependency *dependency, u64_vector *ids)
{
    for (size_t i = 0; dependency && i < dependency->conditions.count; i++) {
        if (dependency->conditions.items[i].verdict == VERDICT_OPEN)
            vector_push(ids, dependency->conditions.items[i].job);
    }
}

/* The search is cut short in two ways. A circle needs some job that waits for this one. And jobs mostly wait
 * for older jobs, so no path leads back from a job that is older than this one and than every exception. */
static bool leads_back(const struct core *core, const struct live_job *job,
                       const struct dependency *dependency)
{
    struct map seen = { 0 };
    u64_vector ids = { 0 };
    bool found = false, is_watched = job->is_watched || (job->array && job->array->is_watched);
    uint64_t oldest =
        MIN(job_family(&job->record), (uint64_t)maybe_or(core->oldest_waiting_for_newer, INT64_MAX));
    for (push_targets(dependency, &ids); ids.count && !found;) {
        uint64_t id = ids.items[--ids.count];
        found = id == job->record.id || (id && id == job->record.array_id);
        if (!is_watched || id < oldest || map_get_id(&seen, id))
            continue;
        map_put_id(&seen, id, &seen);
        const struct live_array *array = tables_find_array(core, id);
        const struct live_job *target = tables_find_job(core, id);
        if (array) {
            list_each (link, &array->members)
                push_targets(CONTAINER_OF(link, struct live_job, member_link)->record.dependency, &ids);
        } else if (target) {
            push_targets(target->record.dependency, &ids);
        }
    }
    map_free(&seen, NULL);
    vector_free(&ids);
    return found;
}

bool targets_check(const struct core *core, const struct live_job *job, const struct dependency *dependency,
                   const struct ended_jobs *ended_jobs, struct error *err)
{
    vector_each (condition, &dependency->conditions) {
        if (condition->kind > CONDITION_SINGLETON || condition->verdict != VERDICT_OPEN ||
            condition->met_at_ms)
            return error_set(err, ERR_DEPENDENCY, "a condition is malformed; use this release's commands");
        if (condition->kind == CONDITION_SINGLETON)
            continue;
        CLEANUP(targets_free_outcomes) struct task_outcomes outcomes = { 0 };
        bool is_array = targets_find_array(core, ended_jobs, condition->job, &outcomes);
        if (!is_array && !targets_find_job(core, ended_jobs, condition->job))
            return error_set(err, ERR_DEPENDENCY,
                             "there is no job %" PRIu64 "; use the id that sbatch printed", condition->job);
        uint64_t task = (uint64_t)condition->task.value;
        if (condition->task.set &&
            !(is_array && task <= RANGES_MAX_ID && ranges_contain(outcomes.indices, (uint32_t)task)))
            return error_set(err, ERR_DEPENDENCY,
                             "job %" PRIu64 " has no task %" PRIu64 "; `sacct -j %" PRIu64
                             "` lists those that it has",
                             condition->job, task, condition->job);
    }
    return !job || !leads_back(core, job, dependency) ||
           error_set(err, ERR_DEPENDENCY,
                     "job %" PRIu64 " would wait for itself; leave out what waits for it", job->record.id);
}
