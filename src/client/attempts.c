#include "client/attempts.h"

struct attempts attempts_open(struct client *client, const struct job_query *query)
{
    struct attempts attempts = { { client, *query, .ask_ahead = true } };
    uint32_t *states = &attempts.pages.query.filter.states;
    *states = (*states ? *states : JOB_STATE_BIT(JOB_STATE_COUNT) - 1) & ~JOB_STATE_BIT(JOB_PENDING);
    return attempts;
}

/* Live jobs are listed before the history, so an attempt that ends in between is listed twice. */
static bool is_repeat(struct map *seen_live, const struct job *job)
{
    const uint64_t key[] = { job->id, job->attempt };
    if (job_state_is_final(job->state))
        return map_get(seen_live, key, sizeof key);
    map_put(seen_live, key, sizeof key, seen_live);
    return false;
}

const struct job *attempts_next(struct attempts *attempts, struct error *err)
{
    for (;;) {
        while (attempts->page && attempts->taken < attempts->page->jobs.count) {
            const struct job *job = &attempts->page->jobs.items[attempts->taken++];
            if (job->allocation && !is_repeat(&attempts->seen_live, job))
                return job;
        }
        if (attempts->pages.done || attempts->failed)
            return NULL;
        arena_free(&attempts->arena);
        attempts->page = job_pages_next(&attempts->pages, &attempts->arena, err);
        attempts->taken = 0;
        attempts->failed = !attempts->page;
    }
}

bool attempts_close(struct attempts *attempts)
{
    arena_free(&attempts->arena);
    map_free(&attempts->seen_live, NULL);
    return !attempts->failed;
}
