#include "controller/requests/explain/job_details.h"

#include "controller/loop/commits.h"
#include "controller/loop/item_cache.h"
#include "controller/loop/open_commit.h"
#include "controller/loop/reply.h"
#include "controller/requests/explain/dependency_lookup.h"
#include "controller/requests/privacy.h"
#include "core/explain/chains.h"

/* Commits wait behind these reads, so each has a bound. */
enum {
    MAX_EARLIER = 5,
    MAX_STEPS = 5000,
    MAX_PAGES = 64,
    MAX_DEPENDENCIES_READ = 100,
};

RECORD_TYPE(job_details, FIELD_IN_PLACE(job_details, job, job), FIELD_VECTOR_OF(job_details, earlier, job),
            FIELD_VECTOR_OF(job_details, steps, job_step), FIELD_VECTOR_OF(job_details, related, job),
            FIELD(job_details, groups), FIELD_VECTOR_OF(job_details, series, usage_series));

struct details_read {
    struct store_read store_read;
    const struct job_details_plan *plan;
    struct item_cache *items;
    const void *request;
    struct run_id run;
    struct job_details details; /* `details.job.spec` is NULL until the job has been found. */
    bool has_basics;
    dependency_query_vector missing;
    size_t dependencies_read;
};

static bool read_attempts(struct details_read *details_read, struct store *store, struct job_ref ref,
                          uint32_t states, job_vector *attempts, struct error *err)
{
    struct job_query query = { .filter = { .jobs = { .items = &ref, .count = 1 }, .states = states } };
    bool more = true;
    for (size_t pages = 0; more && pages < MAX_PAGES && !(states && attempts->count); pages++) {
        if (!store_list_history(store, &query, &details_read->store_read.arena, attempts, &more, err))
            return false;
    }
    return true;
}

static bool read_job(struct details_read *details_read, struct store *store, struct error *err)
{
    struct arena *arena = &details_read->store_read.arena;
    struct job_details *details = &details_read->details;
    struct job *last = &details->job;
    if (!last->spec && !store_find_last_attempt(store, details_read->run.job, arena, &last, err))
        return false;
    if (!last)
        return error_set(err, ERR_NO_JOB, "there is no job %" PRIu64 "; `squeue` and `sacct` list them",
                         details_read->run.job);
    details->job = *last;
    uint32_t wanted = details_read->run.attempt ? details_read->run.attempt : last->attempt;
    if (wanted == last->attempt && (wanted == 1 || !(details_read->plan->parts & JOB_DETAILS_EARLIER)))
        return true;

    struct job_ref ref = { .id = last->id };
    if (last->task.set)
        ref = (struct job_ref){ last->array_id, arena_printf(arena, "%" PRId64, last->task.value) };
    job_vector attempts = { 0 };
    if (!read_attempts(details_read, store, ref, 0, &attempts, err))
        return false;
    vector_each (attempt, &attempts) {
        if (attempt->id == details_read->run.job && attempt->attempt == wanted)
            details->job = *attempt;
        else if (attempt->id == details_read->run.job && attempt->attempt < wanted &&
                 attempt->attempt + MAX_EARLIER >= wanted)
            arena_push(arena, &details->earlier, *attempt);
    }
    return details->job.attempt == wanted ||
           error_set(err, ERR_NO_JOB, "job %" PRIu64 " has no attempt %u; its latest is %u",
                     details_read->run.job, wanted, details->job.attempt);
}

static bool read_steps(struct details_read *details_read, struct store *store, struct error *err)
{
    struct job_details *details = &details_read->details;
    struct step_query query = { .jobs = { .items = &details->job.id, .count = 1 } };
    struct step_page page = { .more = details->job.allocation && details->job.allocation->steps_made };
    for (size_t pages = 0; page.more && pages < MAX_PAGES && details->steps.count < MAX_STEPS; pages++) {
        if (!store_list_steps(store, &query, &details_read->store_read.arena, &page, err))
            return false;
        vector_each (step, &page.steps) {
            if (step->attempt == details->job.attempt)
                arena_push(&details_read->store_read.arena, &details->steps, *step);
        }
        query.next_job = page.next_job;
        query.after = page.after;
    }
    return true;
}

static bool read_groups(struct details_read *details_read, struct store *store, struct error *err)
{
    struct arena *arena = &details_read->store_read.arena;
    const struct job *job = &details_read->details.job;
    const struct job_context *context;
    if (job->spec->has_items) {
        if (!item_cache_context_for(details_read->items, store, job, arena, &context, err))
            return false;
    } else {
        struct bytes encoded;
        if (!store_read_payload(store, job->spec->context_hash, arena, &encoded, err))
            return false;
        context = codec_decode(&job_context_codec, encoded, arena, NULL);
    }
    if (context)
        details_read->details.groups = context->groups;
    return true;
}

static bool read_series(struct details_read *details_read, struct store *store, struct error *err)
{
    struct job_details *details = &details_read->details;
    return !details->job.allocation ||
           store_read_series(store, details->job.id, details->job.attempt, &details_read->store_read.arena,
                             &details->series, err);
}

static bool read_dependencies(struct details_read *details_read, struct store *store, struct error *err)
{
    vector_each (query, &details_read->missing) {
        job_vector found = { 0 };
        if (details_read->dependencies_read++ >= MAX_DEPENDENCIES_READ)
            break;
        if (!read_attempts(details_read, store, query->ref, query->states, &found, err))
            return false;
        if (found.count)
            arena_push(&details_read->store_read.arena, &details_read->details.related,
                       found.items[found.count - 1]);
    }
    return true;
}

static bool read_details(struct store_read *store_read, struct store *store, struct error *err)
{
    struct details_read *details_read = (struct details_read *)store_read;
    unsigned parts = details_read->plan->parts;
    if (details_read->has_basics)
        return read_dependencies(details_read, store, err);
    details_read->has_basics = true;
    return read_job(details_read, store, err) &&
           (!(parts & JOB_DETAILS_STEPS) || read_steps(details_read, store, err)) &&
           (!(parts & JOB_DETAILS_GROUPS) || read_groups(details_read, store, err)) &&
           (!(parts & JOB_DETAILS_SERIES) || read_series(details_read, store, err));
}

/* Follows the chains of dependencies as far as they are known, and returns true if they lead to ended jobs
 * that have yet to be read. */
static bool lacks_dependencies(struct details_read *details_read, struct core *core)
{
    if (!(details_read->plan->parts & JOB_DETAILS_RELATED) ||
        details_read->dependencies_read >= MAX_DEPENDENCIES_READ)
        return false;
    AUTO_ARENA struct arena scratch = { 0 };
    struct dependency_lookup lookup = { core, &scratch, &details_read->details.related };
    chains_explain(&(struct findings){ &scratch }, &details_read->details.job,
                   &(struct job_finder){ dependency_lookup_find, &lookup }, 0);
    details_read->missing.count = 0;
    vector_each (query, &lookup.missing) {
        query->ref.tasks = arena_strdup(&details_read->store_read.arena, query->ref.tasks);
        arena_push(&details_read->store_read.arena, &details_read->missing, *query);
    }
    return lookup.missing.count;
}

static bool use_details(struct store_read *store_read, struct peer *peer)
{
    struct details_read *details_read = (struct details_read *)store_read;
    struct error err;
    if (!privacy_check_job(peer, ASPECT_USE, &details_read->details.job, &err)) {
        peer_refuse(peer, &err);
        return false;
    }
    if (lacks_dependencies(details_read, peer->controller->core))
        return true;
    details_read->plan->proceed(peer, details_read->request, &details_read->details);
    return false;
}

void job_details_gather(struct peer *peer, const struct job_details_plan *plan, const void *request,
                        struct run_id run)
{
    struct details_read *details_read = store_read_new(struct details_read, peer);
    struct arena *arena = &details_read->store_read.arena;
    details_read->store_read.read = read_details;
    details_read->store_read.use = use_details;
    details_read->plan = plan;
    details_read->items = commits_item_cache(peer->controller);
    details_read->request = record_copy(arena, plan->request_type, request);
    details_read->run = run;
    const struct job *live = core_find_job(peer->controller->core, run.job, arena);
    if (live)
        details_read->details.job = *(struct job *)record_copy(arena, &job_type, live);
}
