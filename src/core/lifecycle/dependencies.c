#include "core/lifecycle/dependencies.h"

#include "core/lifecycle/arrays.h"
#include "core/lifecycle/conditions.h"
#include "core/lifecycle/kept_ends.h"
#include "core/lifecycle/tables.h"
#include "core/lifecycle/targets.h"

/* A watcher waits for one task of an array, which it names by index, or else for one of these. */
enum {
    WATCH_WHOLE = -1,
    /* The watcher is a block whose tasks each wait for the task with the same index (aftercorr). */
    WATCH_EACH_TASK = -2,
    /* This is separate from the array's end, so that the end of each task wakes nobody who awaits the
     * whole. */
    WATCH_ALL_STARTED = -3,
};

enum {
    LONG_LIST = 64
};

struct watch_key {
    uint64_t id;
    int64_t what;
};

/* A watcher may outlive its job or its condition, so it is checked before each use. */
struct watcher {
    uint64_t job;
    size_t condition;
};

typedef VECTOR(struct watcher) watcher_vector;

/* The watchers of one target that have news. */
struct waking {
    struct list_link link;
    uint64_t target;
    watcher_vector watchers;
    size_t told;
};

/* Returns the verdict that is not stored at once, or VERDICT_OPEN if every verdict is stored.
 *
 * Storing a long list of conditions again each time that one target ends would take quadratic time. A long
 * list is therefore stored only for a verdict that decides the whole dependency. After a restart, a target
 * that is no longer live must have had the other verdict. */
static enum verdict unstored_verdict(const struct dependency *dependency)
{
    return dependency->conditions.count < LONG_LIST ? VERDICT_OPEN
           : dependency->any                        ? VERDICT_FAILED
                                                    : VERDICT_MET;
}

static void set_verdict(struct core *core, struct live_job *job, struct condition *condition,
                        enum verdict verdict)
{
    if (verdict == VERDICT_FAILED && condition->any_outcome)
        verdict = VERDICT_MET;
    condition->verdict = verdict;
    job->dependency->met += verdict == VERDICT_MET;
    job->dependency->failed += verdict == VERDICT_FAILED;
    bool decided_before =
        !job->dependency->record->any && job->dependency->failed > (verdict == VERDICT_FAILED);
    enum verdict unstored = unstored_verdict(job->dependency->record);
    if (unstored == VERDICT_OPEN || (verdict != unstored && !decided_before))
        tables_touch_job(core, job);
    tables_review_soon(core, job);
}

/* Decides the condition from its target's progress. Returns false if the target has not got far enough. */
static bool decide(struct core *core, struct live_job *job, struct condition *condition,
                   struct progress progress)
{
    if (condition->kind == CONDITION_AFTER ? !progress.started : !progress.ended)
        return false;
    if (condition->kind == CONDITION_AFTER && condition->delay_s) {
        condition->met_at_ms = progress.start_ms + 1000 * (int64_t)condition->delay_s;
        conditions_note_delay(job->dependency, condition->met_at_ms);
        set_verdict(core, job, condition, VERDICT_OPEN);
        return true;
    }
    bool met = condition->kind == CONDITION_AFTER || condition->kind == CONDITION_AFTER_ANY ||
               progress.succeeded != (condition->kind == CONDITION_AFTER_NOT_OK);
    set_verdict(core, job, condition, met ? VERDICT_MET : VERDICT_FAILED);
    return true;
}

static struct condition *open_condition(const struct live_job *job, size_t index)
{
    const struct dependency *record = job && job->dependency ? job->dependency->record : NULL;
    struct condition *condition =
        record && index < record->conditions.count ? &record->conditions.items[index] : NULL;
    return condition && condition->verdict == VERDICT_OPEN && !condition->met_at_ms ? condition : NULL;
}

static int compare_watchers(const void *left, const void *right)
{
    const struct watcher *a = left, *b = right;
    return a->job != b->job ? COMPARE(a->job, b->job) : COMPARE(a->condition, b->condition);
}

/* Drops the watchers of jobs that were cancelled or changed, which would otherwise take memory for as long as
 * the target lives. Half of the vector is left free, so that this is seldom needed. */
static void drop_stale_watchers(const struct core *core, watcher_vector *watchers, uint64_t id)
{
    vector_sort(watchers, compare_watchers);
    size_t kept = 0;
    vector_each (watcher, watchers) {
        const struct condition *condition =
            open_condition(tables_find_job(core, watcher->job), watcher->condition);
        if (condition && condition->job == id &&
            (!kept || compare_watchers(&watchers->items[kept - 1], watcher)))
            watchers->items[kept++] = *watcher;
    }
    watchers->count = kept;
    watchers->capacity = 2 * kept + 1;
    watchers->items = xrealloc(watchers->items, watchers->capacity * sizeof *watchers->items);
}

static void watch(struct core *core, const struct live_job *job, size_t index, uint64_t id, int64_t what)
{
    struct watch_key key = { id, what };
    watcher_vector *watchers = map_get(&core->watchers, &key, sizeof key);
    if (!watchers)
        map_put(&core->watchers, &key, sizeof key, watchers = xcalloc(1, sizeof *watchers));
    if (watchers->count >= LONG_LIST && watchers->count == watchers->capacity)
        drop_stale_watchers(core, watchers, id);
    vector_push(watchers, (struct watcher){ job->record.id, index });
    struct live_array *array = tables_find_array(core, id);
    struct live_job *target = array ? NULL : tables_find_job(core, id);
    if (target)
        target->is_watched = true;
    if (array) {
        array->is_watched = true;
        array->task_watchers += what >= 0;
    }
    uint64_t family = job_family(&job->record);
    if (id >= family)
        core->oldest_waiting_for_newer = maybe_min(core->oldest_waiting_for_newer, maybe_of((int64_t)family));
}

/* Splits `tasks` from the block, and gives their condition this verdict. Returns false if that leaves no task
 * of the block waiting. */
static bool decide_tasks(struct core *core, struct live_job *block, size_t index, const struct ranges *tasks,
                         enum verdict verdict)
{
    struct live_job *part = ranges_empty(tasks) ? NULL : arrays_split(core, block, tasks);
    struct condition *condition = open_condition(part, index);
    if (part && condition)
        set_verdict(core, part, condition, verdict);
    return part != block;
}

static void evaluate_against_array(struct core *core, struct live_job *job, size_t index,
                                   const struct task_outcomes *outcomes)
{
    struct condition *condition = open_condition(job, index);
    struct maybe task = condition->task;
    bool paired = condition->kind == CONDITION_AFTER_CORR && !task.set;
    if (paired && !ranges_empty(&job->block)) {
        if (!decide_tasks(core, job, index, outcomes->succeeded, VERDICT_MET) ||
            !decide_tasks(core, job, index, outcomes->failed, VERDICT_FAILED))
            return;
        watch(core, job, index, condition->job, WATCH_EACH_TASK);
    } else if (paired && job->record.task.set &&
               ranges_contain(outcomes->indices, (uint32_t)job->record.task.value)) {
        task = job->record.task;
    }
    /* A task that has no counterpart in the target array waits for the whole array. */
    struct progress progress = task.set ? targets_task_progress(core, outcomes, (uint32_t)task.value,
                                                                condition->kind == CONDITION_AFTER)
                                        : targets_array_progress(core, outcomes);
    if (!decide(core, job, condition, progress))
        watch(core, job, index, condition->job,
              maybe_or(task, condition->kind == CONDITION_AFTER ? WATCH_ALL_STARTED : WATCH_WHOLE));
}

/* Decides the condition if its target has got far enough, and otherwise watches the target. */
static void evaluate(struct core *core, struct live_job *job, size_t index,
                     const struct ended_jobs *ended_jobs)
{
    struct condition *condition = open_condition(job, index);
    if (!condition || condition->kind == CONDITION_SINGLETON)
        return;
    CLEANUP(targets_free_outcomes) struct task_outcomes outcomes = { 0 };
    const struct job *target = targets_find_job(core, ended_jobs, condition->job);
    condition->on_array = targets_find_array(core, ended_jobs, condition->job, &outcomes);
    if (condition->on_array)
        evaluate_against_array(core, job, index, &outcomes);
    else if (!target)
        set_verdict(core, job, condition,
                    unstored_verdict(job->dependency->record) == VERDICT_MET ? VERDICT_MET : VERDICT_FAILED);
    else if (!decide(core, job, condition, targets_job_progress(target)))
        watch(core, job, index, condition->job, WATCH_WHOLE);
}

static void evaluate_all(struct core *core, struct live_job *job, const struct ended_jobs *ended_jobs)
{
    for (size_t i = 0; job->dependency && i < job->dependency->record->conditions.count; i++)
        evaluate(core, job, i, ended_jobs);
}

void dependencies_evaluate_parts(struct core *core, uint64_t first_id, const struct ended_jobs *ended_jobs)
{
    /* Evaluating one part may split off more parts, and this loop reaches those too. */
    for (uint64_t id = first_id; id < core->next_id; id++) {
        struct live_job *part = tables_find_job(core, id);
        if (part)
            evaluate_all(core, part, ended_jobs);
    }
}

void dependencies_set(struct core *core, struct live_job *job, const struct dependency *dependency,
                      const struct ended_jobs *ended_jobs)
{
    uint64_t first_part = core->next_id;
    conditions_set(job, dependency);
    evaluate_all(core, job, ended_jobs);
    dependencies_evaluate_parts(core, first_part, ended_jobs);
}

static void decide_delays_and_singleton(struct core *core, struct live_job *job)
{
    struct live_dependency *dependency = job->dependency;
    const struct live_job *oldest =
        CONTAINER_OF(job->singletons->jobs.first, struct live_job, singleton_link);
    bool first_of_name = job_submitted_id(&oldest->record) == job_submitted_id(&job->record);
    if (maybe_or(dependency->next_delay_ms, INT64_MAX) > core->now_ms &&
        !(dependency->has_singleton && first_of_name))
        return;
    dependency->next_delay_ms = (struct maybe){ 0 };
    dependency->has_singleton &= !first_of_name;
    vector_each (condition, &dependency->record->conditions) {
        if (condition->verdict != VERDICT_OPEN)
            continue;
        if (condition->kind == CONDITION_SINGLETON
                ? first_of_name
                : condition->met_at_ms && condition->met_at_ms <= core->now_ms)
            set_verdict(core, job, condition, VERDICT_MET);
        else if (condition->met_at_ms)
            conditions_note_delay(dependency, condition->met_at_ms);
    }
}

enum verdict dependencies_verdict(struct core *core, struct live_job *job)
{
    const struct live_dependency *dependency = job->dependency;
    if (!dependency)
        return VERDICT_MET;
    decide_delays_and_singleton(core, job);
    size_t count = dependency->record->conditions.count;
    bool any = dependency->record->any;
    if (any ? dependency->met > 0 : dependency->met == count) {
        conditions_set(job, NULL);
        return VERDICT_MET;
    }
    return (any ? dependency->failed == count : dependency->failed > 0) ? VERDICT_FAILED : VERDICT_OPEN;
}

static watcher_vector take_watchers(struct core *core, uint64_t id, int64_t what)
{
    struct watch_key key = { id, what };
    AUTO_FREE watcher_vector *watchers = map_get(&core->watchers, &key, sizeof key);
    if (!watchers)
        return (watcher_vector){ 0 };
    map_put(&core->watchers, &key, sizeof key, NULL);
    return *watchers;
}

/* Returns true if every watcher has been told. */
static bool tell_watchers(struct core *core, struct waking *waking)
{
    while (waking->told < waking->watchers.count && core->arrears.changes_allowed) {
        struct watcher watcher = waking->watchers.items[waking->told++];
        struct live_job *job = tables_find_job(core, watcher.job);
        const struct condition *condition = open_condition(job, watcher.condition);
        core->arrears.changes_allowed--;
        if (condition && condition->job == waking->target)
            evaluate(core, job, watcher.condition, NULL);
    }
    if (waking->told < waking->watchers.count)
        return false;
    vector_free(&waking->watchers);
    return true;
}

static void wake_watchers(struct core *core, uint64_t id, int64_t what)
{
    struct waking waking = { .target = id, .watchers = take_watchers(core, id, what) };
    if (tell_watchers(core, &waking))
        return;
    struct waking *left = xmalloc(sizeof *left);
    *left = waking;
    list_append(&core->arrears.wakings, &left->link);
    size_t *count = map_get_id(&core->arrears.waking_counts, id);
    if (!count)
        map_put_id(&core->arrears.waking_counts, id, count = xcalloc(1, sizeof *count));
    ++*count;
}

void dependencies_wake_more(struct core *core)
{
    uint64_t first_part = core->next_id;
    list_each (link, &core->arrears.wakings) {
        struct waking *waking = CONTAINER_OF(link, struct waking, link);
        bool is_done = tell_watchers(core, waking);
        dependencies_evaluate_parts(core, first_part, NULL);
        first_part = core->next_id;
        if (!is_done)
            break;
        size_t *count = map_get_id(&core->arrears.waking_counts, waking->target);
        if (!--*count) {
            map_put_id(&core->arrears.waking_counts, waking->target, NULL);
            kept_ends_drop(core, waking->target);
            free(count);
        }
        list_remove(&core->arrears.wakings, link);
        free(waking);
    }
}

bool dependencies_are_waking(const struct core *core, uint64_t id)
{
    return map_get_id(&core->arrears.waking_counts, id);
}

static void wake_counterparts(struct core *core, const struct live_job *ended, const struct ranges *tasks)
{
    uint64_t id = ended->array->id;
    enum verdict verdict = ended->record.state == JOB_COMPLETED ? VERDICT_MET : VERDICT_FAILED;
    watcher_vector watchers = take_watchers(core, id, WATCH_EACH_TASK);
    vector_each (watcher, &watchers) {
        struct live_job *block = tables_find_job(core, watcher->job);
        const struct condition *condition = open_condition(block, watcher->condition);
        if (!condition || condition->job != id || condition->kind != CONDITION_AFTER_CORR)
            continue;
        /* The block may have become a single task since it began to watch. */
        if (ranges_empty(&block->block))
            evaluate(core, block, watcher->condition, NULL);
        else if (decide_tasks(core, block, watcher->condition, tasks, verdict))
            watch(core, block, watcher->condition, id, WATCH_EACH_TASK);
    }
    vector_free(&watchers);
}

void dependencies_announce(struct core *core, const struct live_job *job)
{
    uint64_t first_part = core->next_id;
    if (job->record.id != job->record.array_id)
        wake_watchers(core, job->record.id, WATCH_WHOLE);
    if (!job->array)
        return;
    AUTO_RANGES struct ranges tasks = tables_tasks_of(job);
    if (job_state_is_final(job->record.state))
        wake_counterparts(core, job, &tasks);
    for (size_t i = 0; job->array->task_watchers && i < tasks.runs.count; i++) {
        range_each (task, &tasks.runs.items[i])
            wake_watchers(core, job->array->id, task);
    }
    dependencies_evaluate_parts(core, first_part, NULL);
}

void dependencies_announce_array(struct core *core, const struct live_array *array)
{
    if (!array->pending_members)
        wake_watchers(core, array->id, WATCH_ALL_STARTED);
    if (array->members.first)
        return;
    wake_watchers(core, array->id, WATCH_WHOLE);
    watcher_vector left_over = take_watchers(core, array->id, WATCH_EACH_TASK);
    vector_free(&left_over);
}

static void free_watchers(void *watchers)
{
    vector_free((watcher_vector *)watchers);
    free(watchers);
}

void dependencies_free_watchers(struct core *core)
{
    map_free(&core->watchers, free_watchers);
    map_free(&core->arrears.waking_counts, free);
    list_each (link, &core->arrears.wakings) {
        struct waking *waking = CONTAINER_OF(link, struct waking, link);
        vector_free(&waking->watchers);
        free(waking);
    }
}
