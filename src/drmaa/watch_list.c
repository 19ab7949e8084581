#include "drmaa/watch_list.h"

static void free_ending(void *job)
{
    free(((struct watched *)job)->ending);
}

void watch_list_free(struct watch_list *list)
{
    map_free(&list->by_key, free_ending);
    map_free(&list->arrays, NULL);
    vector_free(&list->unchecked);
    arena_free(&list->arena);
}

struct watched *watch_list_find(const struct watch_list *list, struct job_key key)
{
    return map_get(&list->by_key, &key, sizeof key);
}

static struct watched *find_unfinished(const struct watch_list *list, struct job_key key)
{
    struct watched *job = watch_list_find(list, key);
    return job && job->stage == WATCH_UNFINISHED ? job : NULL;
}

struct watched *watch_list_add(struct watch_list *list, struct job_key key, const char *name, bool is_own)
{
    struct watched *job = watch_list_find(list, key);
    if (!job) {
        job = arena_new(&list->arena, struct watched);
        *job = (struct watched){ key };
        map_put(&list->by_key, &key, sizeof key, job);
    }
    if (!job->name)
        job->name = arena_strdup(&list->arena, name);
    if (key.task != NO_TASK)
        map_put_id(&list->arrays, key.id, job);
    if (job->stage != WATCH_ABSENT)
        return job;
    job->stage = WATCH_UNFINISHED;
    job->is_own = job->is_known = is_own;
    list->own_unfinished += is_own;
    list_append(&list->unfinished, &job->link);
    vector_push(&list->unchecked, key);
    return job;
}

watched_vector watch_list_own(const struct watch_list *list, struct arena *arena)
{
    watched_vector jobs = { 0 };
    list_each (link, &list->ended)
        arena_push(arena, &jobs, CONTAINER_OF(link, struct watched, link));
    list_each (link, &list->unfinished) {
        struct watched *job = CONTAINER_OF(link, struct watched, link);
        if (job->is_own)
            arena_push(arena, &jobs, job);
    }
    return jobs;
}

struct ending *watch_list_reap(struct watch_list *list, struct watched *job)
{
    struct ending *ending = job->ending;
    if (job->is_own)
        list_remove(&list->ended, &job->link);
    job->stage = WATCH_REAPED;
    job->ending = NULL;
    return ending;
}

/* Takes the ending. NULL means that the job never existed. */
static void finish(struct watch_list *list, struct watched *job, struct ending *ending)
{
    list_remove(&list->unfinished, &job->link);
    list->own_unfinished -= job->is_own;
    job->stage = ending ? WATCH_ENDED : WATCH_ABSENT;
    job->ending = ending;
    if (ending)
        job->final_state = ending->state;
    if (job->is_own)
        list_append(&list->ended, &job->link);
}

void watch_list_note_event(const struct watch_list *list, const struct cluster_event *event,
                           struct arena *arena, job_ref_vector *refs)
{
    if (event->node || (!job_state_is_final(event->state) && event->hold != HOLD_AFTER_EXIT))
        return;
    struct job_key key = { event->array_id ? event->array_id : event->id, maybe_or(event->task, NO_TASK) };
    if (event->tasks ? !map_get_id(&list->arrays, key.id) : !find_unfinished(list, key))
        return;
    /* A task is found most quickly by its own id, but the array's id would name every task. */
    struct job_ref ref = { event->id };
    if (event->id == event->array_id)
        ref.tasks = event->tasks ? event->tasks : arena_printf(arena, "%" PRId64, key.task);
    arena_push(arena, refs, ref);
}

static void note_presence(struct watch_list *list, const struct job *attempt)
{
    AUTO_ARENA struct arena arena = { 0 };
    job_key_vector keys = job_keys_of(&arena, attempt);
    bool is_in_watched_array = map_get_id(&list->arrays, attempt->array_id);
    vector_each (key, &keys) {
        struct watched *job =
            is_in_watched_array ? watch_list_add(list, *key, NULL, false) : find_unfinished(list, *key);
        if (!job)
            continue;
        job->is_known = job->is_listed = true;
        if (!ending_has_come(attempt))
            job->live_in = list->listings;
    }
}

/* The live jobs are listed before the history. If a job is in both, it may have been requeued in between, so
 * it is left for the event of its end. */
static void note_end(struct watch_list *list, const struct job *latest, const struct job *previous)
{
    AUTO_ARENA struct arena arena = { 0 };
    job_key_vector keys = job_keys_of(&arena, latest);
    vector_each (key, &keys) {
        struct watched *job = find_unfinished(list, *key);
        if (job && job->live_in != list->listings)
            finish(list, job, ending_of(latest, previous));
    }
}

static int compare_attempts(const void *left, const void *right)
{
    const struct job *a = left, *b = right;
    return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->attempt, b->attempt);
}

void watch_list_note_listing(struct watch_list *list, job_vector *jobs)
{
    list->listings++;
    vector_each (job, jobs)
        note_presence(list, job);
    vector_sort(jobs, compare_attempts);
    for (size_t i = 0; i < jobs->count; i++) {
        const struct job *job = &jobs->items[i];
        if ((i + 1 == jobs->count || job[1].id != job->id) && ending_has_come(job))
            note_end(list, job, i && job[-1].id == job->id ? &job[-1] : NULL);
    }
}

void watch_list_uncheck_all(struct watch_list *list)
{
    list->unchecked.count = 0;
    list_each (link, &list->unfinished)
        vector_push(&list->unchecked, CONTAINER_OF(link, struct watched, link)->key);
}

job_key_vector watch_list_begin_check(struct watch_list *list, struct arena *arena)
{
    job_key_vector keys = { 0 };
    vector_each (key, &list->unchecked) {
        struct watched *job = find_unfinished(list, *key);
        if (!job)
            continue;
        job->is_listed = false;
        arena_push(arena, &keys, *key);
        if (!job->is_known && key->task != NO_TASK)
            arena_push(arena, &keys, (struct job_key){ key->id, NO_TASK });
    }
    vector_free(&list->unchecked);
    return keys;
}

void watch_list_end_check(struct watch_list *list, const job_key_vector *keys)
{
    vector_each (key, keys) {
        struct watched *job = find_unfinished(list, *key);
        if (job && !job->is_listed)
            finish(list, job, job->is_known ? ending_of_lost_job() : NULL);
    }
}
