#include "client/job_tracker.h"

#include "model/job_names.h"
#include "os/clock.h"

enum {
    /* A job's end is dated by its node, so the job may reach the history a little after that date. Each
     * update therefore reaches back by this much. */
    OVERLAP_MS = 2000,
    RETRY_PAUSE_MS = 200,
    RETRY_TIMEOUT_MS = 120 * 1000,
};

static void merge_listing(struct tracker *tracker, const struct job_listing *listing)
{
    vector_each (job, &listing->jobs) {
        struct tracked *tracked = map_get_id(&tracker->by_id, job->id);
        if (!tracked) {
            map_put_id(&tracker->by_id, job->id, tracked = xcalloc(1, sizeof *tracked));
            vector_push(&tracker->jobs, tracked);
        }
        free(tracked->job);
        *tracked = (struct tracked){ record_clone(&job_type, job), tracker->round };
    }
    tracker->now_ms = listing->now_ms;
}

/* Returns false if a job that was live is no longer listed as either live or lately ended. */
static bool count_live(struct tracker *tracker)
{
    bool complete = true;
    tracker->live_count = 0;
    vector_each (tracked, &tracker->jobs) {
        bool live = !job_state_is_final((*tracked)->job->state);
        tracker->live_count += live && (*tracked)->round == tracker->round;
        complete &= !live || (*tracked)->round == tracker->round;
    }
    return complete;
}

static bool list_since(struct tracker *tracker, struct maybe since_ms, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct job_listing listing;
    struct job_query query = { tracker->filter, REACH_HISTORY, since_ms };
    job_names_merge_refs(&arena, &query.filter);
    if (!client_list_latest(tracker->client, &query, &arena, &listing, err))
        return false;
    tracker->round++;
    merge_listing(tracker, &listing);
    return true;
}

bool tracker_update(struct tracker *tracker, struct error *err)
{
    client_set_policy(tracker->client, OUTAGE_FOLLOW);
    if (!list_since(tracker, maybe_of(tracker->now_ms - OVERLAP_MS), err))
        return false;
    /* The last listing reaches through the whole history, to find tasks that started and ended between two
     * updates. */
    if ((!count_live(tracker) || !tracker->live_count) && !list_since(tracker, (struct maybe){ 0 }, err))
        return false;
    count_live(tracker);
    tracker->failing_since_ms.set = false;
    return true;
}

/* Returns the tasks that have been listed, under the ids of their arrays. */
static job_names listed_tasks(const struct tracker *tracker, struct arena *arena)
{
    VECTOR(struct job_ref) refs = { 0 };
    vector_each (tracked, &tracker->jobs) {
        const struct job *job = (*tracked)->job;
        const char *tasks = job->task.set ? arena_printf(arena, "%" PRId64, job->task.value) : job->tasks;
        if (job->array_id)
            arena_push(arena, &refs, (struct job_ref){ job->array_id, tasks });
    }
    return job_names_of(arena, refs.items, refs.count);
}

static bool is_known(const struct tracker *tracker, const job_names *listed, const struct job_ref *ref)
{
    const struct named_job *array = job_names_find(listed, ref->id);
    if (!ref->tasks)
        return array || map_get_id(&tracker->by_id, ref->id);
    AUTO_RANGES struct ranges tasks = { 0 };
    return array && ranges_parse(&tasks, ref->tasks, &(struct error){ 0 }) &&
           ranges_overlap(&array->tasks, &tasks);
}

bool tracker_open(struct tracker *tracker, const string_vector *words, struct arena *arena, struct error *err)
{
    vector_each (word, words) {
        struct job_ref ref;
        if (!job_ref_parse(arena, *word, &ref, err))
            return false;
        arena_push(arena, &tracker->filter.jobs, ref);
    }
    if (!tracker->client)
        tracker->client = tracker->follows ? client_open_to_follow(NULL, err) : client_open(NULL, err);
    if (!tracker->client || !list_since(tracker, (struct maybe){ 0 }, err))
        return false;
    count_live(tracker);
    job_names listed = listed_tasks(tracker, arena);
    vector_each (ref, &tracker->filter.jobs) {
        if (!is_known(tracker, &listed, ref))
            return client_no_such_job(ref, err);
    }
    return true;
}

bool tracker_pause_to_retry(struct tracker *tracker, const struct error *err)
{
    int64_t now_ms = clock_steady_ms();
    tracker->failing_since_ms = maybe_of(maybe_or(tracker->failing_since_ms, now_ms));
    if ((err->code != ERR_BUSY && err->code != ERR_TIMEOUT) ||
        now_ms - tracker->failing_since_ms.value > RETRY_TIMEOUT_MS)
        return false;
    clock_pause_ms(RETRY_PAUSE_MS);
    return true;
}

void tracker_free(struct tracker *tracker)
{
    vector_each (tracked, &tracker->jobs)
        free((*tracked)->job);
    vector_free(&tracker->jobs);
    map_free(&tracker->by_id, free);
    client_close(tracker->client);
}
