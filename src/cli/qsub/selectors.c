#include "cli/qsub/selectors.h"

#include "base/map.h"
#include "base/pattern.h"
#include "os/users.h"

#include <string.h>
#include <unistd.h>

static int64_t first_task(const struct job *job)
{
    uint64_t first = 0;
    if (job->tasks)
        number_scan(&(const char *){ job->tasks }, UINT32_MAX, &first);
    return maybe_or(job->task, (int64_t)first);
}

static int compare_jobs(const void *left, const void *right)
{
    const struct job *a = left, *b = right;
    if (job_family(a) != job_family(b))
        return COMPARE(job_family(a), job_family(b));
    return first_task(a) != first_task(b) ? COMPARE(first_task(a), first_task(b))
                                          : COMPARE(a->attempt, b->attempt);
}

void qsub_sort_jobs(job_vector *jobs)
{
    vector_sort(jobs, compare_jobs);
}

void qsub_keep_latest_attempts(job_vector *jobs)
{
    struct map latest = { 0 };
    vector_each (job, jobs) {
        const struct job *other = map_get_id(&latest, job->id);
        if (!other || other->attempt < job->attempt)
            map_put_id(&latest, job->id, job);
    }
    size_t kept = 0;
    vector_each (job, jobs) {
        if (map_get_id(&latest, job->id) == job)
            jobs->items[kept++] = *job;
    }
    jobs->count = kept;
    map_free(&latest, NULL);
}

job_vector qsub_next_family(const job_vector *jobs, size_t *index)
{
    job_vector family = { .items = jobs->items + *index };
    for (; *index < jobs->count && job_family(&jobs->items[*index]) == job_family(family.items); ++*index)
        family.count++;
    return family;
}

struct ranges qsub_tasks_of(const struct job *job, const char *wanted)
{
    struct error unused;
    struct ranges tasks = { 0 };
    if (job->task.set)
        ranges_add(&tasks, (uint32_t)job->task.value);
    else if (job->tasks)
        ranges_parse(&tasks, job->tasks, &unused);
    if (!wanted)
        return tasks;
    AUTO_RANGES struct ranges all = tasks, chosen = { 0 };
    ranges_parse(&chosen, wanted, &unused);
    return ranges_extract(&all, &chosen);
}

static bool is_selected(const struct selector *selector, const struct job *job)
{
    if (selector->ref.id)
        return job_family(job) == selector->ref.id && job_ref_names(&selector->ref, job);
    const char *name = text_or(job->spec->name, "");
    return text_equal(selector->pattern, name) || pattern_matches(selector->pattern, name);
}

bool selectors_find(struct cluster_cache *cache, selector_vector *selectors, struct selector_scope scope,
                    struct error *err)
{
    struct job_query by_id = { .reach = scope.reach, .since_ms = scope.since_ms }, by_name = by_id;
    by_name.filter.uids = scope.uids;
    bool has_wildcards = false;
    vector_each (selector, selectors) {
        if (selector->ref.id)
            arena_push(cache->arena, &by_id.filter.jobs, (struct job_ref){ .id = selector->ref.id });
        else
            arena_push(cache->arena, &by_name.filter.names, selector->pattern);
        has_wildcards |= !selector->ref.id && !pattern_is_literal(selector->pattern);
    }
    bool has_names = by_name.filter.names.count;
    if (has_wildcards)
        by_name.filter.names.count = 0;
    job_vector numbered = { 0 }, named = { 0 };
    if ((by_id.filter.jobs.count && !cluster_cache_list_jobs(cache, &by_id, &numbered, err)) ||
        (has_names && !cluster_cache_list_jobs(cache, &by_name, &named, err)))
        return false;
    qsub_sort_jobs(&numbered);
    qsub_sort_jobs(&named);
    vector_each (selector, selectors) {
        const job_vector *candidates = selector->ref.id ? &numbered : &named;
        vector_each (job, candidates) {
            if (is_selected(selector, job))
                arena_push(cache->arena, &selector->jobs, *job);
        }
    }
    return true;
}

selector_vector selectors_by_family(struct arena *arena, const struct selector *selector)
{
    selector_vector families = { 0 };
    for (size_t index = 0; index < selector->jobs.count;) {
        job_vector family = qsub_next_family(&selector->jobs, &index);
        arena_push(arena, &families,
                   (struct selector){ selector->written,
                                      { job_family(family.items), selector->ref.tasks },
                                      .jobs = family });
    }
    return families;
}

bool selectors_send_command(struct cluster_cache *cache, const struct selector *selector,
                            struct job_command command, struct error *err)
{
    command.filter.jobs.items = &(struct job_ref){ selector->ref.id, selector->ref.tasks };
    command.filter.jobs.count = 1;
    const struct job_command_result *result =
        cluster_cache_call(cache, MSG_JOB_COMMAND, &command, MSG_JOB_COMMAND_RESULT, err);
    if (!result)
        return false;
    return !result->refusals.count ||
           error_set(err, result->refusals.items[0].code, "%s", text_or(result->refusals.items[0].text, ""));
}

void qsub_read_users(struct arena *arena, const string_vector *names, u32_vector *uids)
{
    *uids = (u32_vector){ 0 };
    if (strings_contain(names, "*"))
        return;
    vector_each (name, names) {
        uint32_t uid = getuid();
        if (!text_equal(*name, "$user") && !user_find(arena_copy(arena, *name, strcspn(*name, "@")), &uid))
            uid = UINT32_MAX;
        arena_push(arena, uids, uid);
    }
}
