#include "cli/qsub/selectors.h"

#include "base/map.h"
#include "base/pattern.h"
#include "model/job_names.h"
#include "os/users.h"

#include <string.h>
#include <unistd.h>

/* The controller compares each job with each name, so a longer list of names is matched here instead. */
enum {
    MAX_NAMES_SENT = 64
};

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
    size_t sorted = 1;
    while (sorted < jobs->count && compare_jobs(&jobs->items[sorted - 1], &jobs->items[sorted]) <= 0)
        sorted++;
    if (sorted < jobs->count)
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
    return ranges_common(&all, &chosen);
}

/* Returns the index of the first job in a sorted list that does not come before this task of this family. */
static size_t seek(const job_vector *jobs, uint64_t family, int64_t task)
{
    size_t low = 0, high = jobs->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct job *job = &jobs->items[middle];
        if (job_family(job) != family ? job_family(job) < family : first_task(job) < task)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Adds the family's single jobs whose tasks are among `wanted`. */
static void select_singles(struct arena *arena, const job_vector *jobs, struct range wanted,
                           struct selector *selector)
{
    for (size_t i = seek(jobs, selector->ref.id, wanted.first); i < jobs->count; i++) {
        const struct job *job = &jobs->items[i];
        if (job_family(job) != selector->ref.id || first_task(job) > wanted.last)
            break;
        if ((first_task(job) - wanted.first) % wanted.step == 0 && (job->task.set || !selector->ref.tasks))
            arena_push(arena, &selector->jobs, *job);
    }
}

/* Adds the family's blocks, each cut down to `wanted` unless that is NULL. `tasks` has each block's tasks. */
static void select_blocks(struct arena *arena, const job_vector *blocks, const struct ranges *tasks,
                          const struct ranges *wanted, struct selector *selector)
{
    for (size_t i = seek(blocks, selector->ref.id, 0);
         i < blocks->count && job_family(&blocks->items[i]) == selector->ref.id; i++) {
        struct job block = blocks->items[i];
        if (wanted) {
            AUTO_RANGES struct ranges named = ranges_common(&tasks[i], wanted);
            if (ranges_empty(&named))
                continue;
            block.tasks = ranges_text(arena, &named);
        }
        arena_push(arena, &selector->jobs, block);
    }
}

/* Blocks are searched apart from other jobs, because a block's place in the list tells only its first task.
 */
static void select_by_id(struct arena *arena, job_vector *jobs, selector_vector *selectors)
{
    job_vector singles = { .items = jobs->items }, blocks = { 0 };
    VECTOR(struct ranges) block_tasks = { 0 };
    qsub_sort_jobs(jobs);
    vector_each (job, jobs) {
        if (!job->tasks) {
            singles.items[singles.count++] = *job;
            continue;
        }
        arena_push(arena, &blocks, *job);
        arena_push(arena, &block_tasks, qsub_tasks_of(job, NULL));
    }
    vector_each (selector, selectors) {
        AUTO_RANGES struct ranges tasks = { 0 };
        if (!selector->ref.id ||
            (selector->ref.tasks && !ranges_parse(&tasks, selector->ref.tasks, &(struct error){ 0 })))
            continue;
        if (!selector->ref.tasks)
            select_singles(arena, &singles, (struct range){ 0, RANGES_MAX_ID, 1 }, selector);
        vector_each (run, &tasks.runs)
            select_singles(arena, &singles, *run, selector);
        select_blocks(arena, &blocks, block_tasks.items, selector->ref.tasks ? &tasks : NULL, selector);
        qsub_sort_jobs(&selector->jobs);
    }
    vector_each (tasks, &block_tasks)
        ranges_free(tasks);
}

static void select_by_name(struct arena *arena, job_vector *jobs, selector_vector *selectors)
{
    typedef VECTOR(const struct job *) job_pointers;
    struct map by_name = { 0 };
    qsub_sort_jobs(jobs);
    vector_each (job, jobs) {
        const char *name = text_or(job->spec->name, "");
        job_pointers *named = map_get_text(&by_name, name);
        if (!named)
            map_put_text(&by_name, name, named = arena_new(arena, job_pointers));
        arena_push(arena, named, job);
    }
    vector_each (selector, selectors) {
        if (selector->ref.id)
            continue;
        if (text_equal(selector->pattern, "*")) {
            selector->jobs = (job_vector){ jobs->items, jobs->count };
            continue;
        }
        if (pattern_is_literal(selector->pattern)) {
            const job_pointers *named = map_get_text(&by_name, selector->pattern);
            for (size_t i = 0; named && i < named->count; i++)
                arena_push(arena, &selector->jobs, *named->items[i]);
            continue;
        }
        vector_each (job, jobs) {
            const char *name = text_or(job->spec->name, "");
            if (text_equal(selector->pattern, name) || pattern_matches(selector->pattern, name))
                arena_push(arena, &selector->jobs, *job);
        }
    }
    map_free(&by_name, NULL);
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
    if (has_wildcards || by_name.filter.names.count > MAX_NAMES_SENT)
        by_name.filter.names.count = 0;
    job_names_merge_refs(cache->arena, &by_id.filter);
    job_vector numbered = { 0 }, named = { 0 };
    if ((by_id.filter.jobs.count && !cluster_cache_list_jobs(cache, &by_id, &numbered, err)) ||
        (has_names && !cluster_cache_list_jobs(cache, &by_name, &named, err)))
        return false;
    select_by_id(cache->arena, &numbered, selectors);
    select_by_name(cache->arena, &named, selectors);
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

const struct job_refusal *selectors_send_to_all(struct cluster_cache *cache, const selector_vector *selectors,
                                                struct job_command command, struct error *err)
{
    struct job_refusal *outcomes = arena_alloc(cache->arena, selectors->count * sizeof *outcomes);
    /* A command that named no job would apply to all of them. */
    if (!selectors->count)
        return outcomes;
    vector_each (selector, selectors)
        arena_push(cache->arena, &command.filter.jobs,
                   (struct job_ref){ selector->ref.id, selector->ref.tasks });
    const struct job_command_result *result =
        cluster_cache_call(cache, MSG_JOB_COMMAND, &command, MSG_JOB_COMMAND_RESULT, err);
    if (!result)
        return NULL;
    /* The refusals come in the order of the references. */
    for (size_t i = 0, next = 0; i < selectors->count && next < result->refusals.count; i++) {
        const struct job_ref *sent = &selectors->items[i].ref, *refused = &result->refusals.items[next].job;
        if (sent->id == refused->id && text_equal(sent->tasks, refused->tasks))
            outcomes[i] = result->refusals.items[next++];
    }
    return outcomes;
}

bool selectors_check_outcome(const struct job_refusal *outcome, struct error *err)
{
    return outcome->code == ERR_NONE || error_set(err, outcome->code, "%s", text_or(outcome->text, ""));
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
