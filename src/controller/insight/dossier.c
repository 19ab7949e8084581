/* Putting together what the core and the store know of one attempt. */
#include "controller/insight/insight.h"

#include "core/explain/chains.h"
#include "core/lifecycle/reasons.h"

/* Commits wait behind these reads, so each has a bound. */
enum {
    MOST_EARLIER = 5,
    MOST_STEPS = 5000,
    MOST_PAGES = 64,
    MOST_RELATIVES_READ = 100,
};

RECORD_TYPE(dossier, FIELD_IN_PLACE(dossier, job, job), FIELD_VECTOR_OF(dossier, earlier, job),
            FIELD_VECTOR_OF(dossier, steps, job_step), FIELD_VECTOR_OF(dossier, related, job),
            FIELD(dossier, groups), FIELD_VECTOR_OF(dossier, series, usage_series));

struct gathering {
    struct lookup lookup;
    const struct dossier_plan *plan;
    const void *request;
    struct run_id run;
    struct dossier dossier; /* Its job has no spec until that is found. */
    bool has_basics;
    relative_query_vector missing;
    size_t relatives_read;
};

static bool read_attempts(struct gathering *gathering, struct store *store, struct job_ref ref,
                          uint32_t states, job_vector *attempts, struct error *err)
{
    struct job_query query = { .filter = { .jobs = { .items = &ref, .count = 1 }, .states = states } };
    bool more = true;
    for (size_t pages = 0; more && pages < MOST_PAGES && !(states && attempts->count); pages++) {
        if (!store_list_history(store, &query, &gathering->lookup.arena, attempts, &more, err))
            return false;
    }
    return true;
}

static bool read_job(struct gathering *gathering, struct store *store, struct error *err)
{
    struct arena *arena = &gathering->lookup.arena;
    struct dossier *dossier = &gathering->dossier;
    struct job *last = &dossier->job;
    if (!last->spec && !store_find_last_attempt(store, gathering->run.job, arena, &last, err))
        return false;
    if (!last)
        return error_set(err, ERR_NO_JOB, "there is no job %" PRIu64 "; `squeue` and `sacct` list them",
                         gathering->run.job);
    dossier->job = *last;
    uint32_t wanted = gathering->run.attempt ? gathering->run.attempt : last->attempt;
    if (wanted == last->attempt && (wanted == 1 || !(gathering->plan->parts & DOSSIER_EARLIER)))
        return true;

    struct job_ref ref = { .id = last->id };
    if (last->task.set)
        ref = (struct job_ref){ last->array_id, arena_printf(arena, "%" PRId64, last->task.value) };
    job_vector attempts = { 0 };
    if (!read_attempts(gathering, store, ref, 0, &attempts, err))
        return false;
    vector_each (attempt, &attempts) {
        if (attempt->id == gathering->run.job && attempt->attempt == wanted)
            dossier->job = *attempt;
        else if (attempt->id == gathering->run.job && attempt->attempt < wanted &&
                 attempt->attempt + MOST_EARLIER >= wanted)
            arena_push(arena, &dossier->earlier, *attempt);
    }
    return dossier->job.attempt == wanted ||
           error_set(err, ERR_NO_JOB, "job %" PRIu64 " has no attempt %u; its latest is %u",
                     gathering->run.job, wanted, dossier->job.attempt);
}

static bool read_steps(struct gathering *gathering, struct store *store, struct error *err)
{
    struct dossier *dossier = &gathering->dossier;
    struct step_query query = { .jobs = { .items = &dossier->job.id, .count = 1 } };
    struct step_page page = { .more = dossier->job.run && dossier->job.run->steps_made };
    for (size_t pages = 0; page.more && pages < MOST_PAGES && dossier->steps.count < MOST_STEPS; pages++) {
        if (!store_list_steps(store, &query, &gathering->lookup.arena, &page, err))
            return false;
        vector_each (step, &page.steps) {
            if (step->attempt == dossier->job.attempt)
                arena_push(&gathering->lookup.arena, &dossier->steps, *step);
        }
        query.next_job = page.next_job;
        query.after = page.after;
    }
    return true;
}

static bool read_groups(struct gathering *gathering, struct store *store, struct error *err)
{
    struct arena *arena = &gathering->lookup.arena;
    struct bytes encoded;
    if (!store_read_payload(store, gathering->dossier.job.spec->context_hash, arena, &encoded, err))
        return false;
    const struct job_context *context = codec_decode(&job_context_codec, encoded, arena, NULL);
    if (context)
        gathering->dossier.groups = context->groups;
    return true;
}

static bool read_series(struct gathering *gathering, struct store *store, struct error *err)
{
    struct dossier *dossier = &gathering->dossier;
    return !dossier->job.run || store_read_series(store, dossier->job.id, dossier->job.attempt,
                                                  &gathering->lookup.arena, &dossier->series, err);
}

static bool read_relatives(struct gathering *gathering, struct store *store, struct error *err)
{
    vector_each (query, &gathering->missing) {
        job_vector found = { 0 };
        if (gathering->relatives_read++ >= MOST_RELATIVES_READ)
            break;
        if (!read_attempts(gathering, store, query->ref, query->states, &found, err))
            return false;
        if (found.count)
            arena_push(&gathering->lookup.arena, &gathering->dossier.related, found.items[found.count - 1]);
    }
    return true;
}

static bool read_dossier(struct lookup *lookup, struct store *store, struct error *err)
{
    struct gathering *gathering = (struct gathering *)lookup;
    unsigned parts = gathering->plan->parts;
    if (gathering->has_basics)
        return read_relatives(gathering, store, err);
    gathering->has_basics = true;
    return read_job(gathering, store, err) &&
           (!(parts & DOSSIER_STEPS) || read_steps(gathering, store, err)) &&
           (!(parts & DOSSIER_GROUPS) || read_groups(gathering, store, err)) &&
           (!(parts & DOSSIER_SERIES) || read_series(gathering, store, err));
}

/* Follows the chains as far as they are known, to learn which ended jobs they lead to next. */
static bool lacks_relatives(struct gathering *gathering, struct core *core)
{
    if (!(gathering->plan->parts & DOSSIER_RELATED) || gathering->relatives_read >= MOST_RELATIVES_READ)
        return false;
    AUTO_ARENA struct arena scratch = { 0 };
    struct relatives relatives = { core, &scratch, &gathering->dossier.related };
    chains_explain(&(struct findings){ &scratch }, &gathering->dossier.job,
                   &(struct job_finder){ relatives_find, &relatives }, 0);
    gathering->missing.count = 0;
    vector_each (query, &relatives.missing) {
        query->ref.tasks = arena_strdup(&gathering->lookup.arena, query->ref.tasks);
        arena_push(&gathering->lookup.arena, &gathering->missing, *query);
    }
    return relatives.missing.count;
}

static bool use_dossier(struct lookup *lookup, struct peer *peer)
{
    struct gathering *gathering = (struct gathering *)lookup;
    if (lacks_relatives(gathering, peer->controller->core))
        return true;
    gathering->plan->proceed(peer, gathering->request, &gathering->dossier);
    return false;
}

void dossier_gather(struct peer *peer, const struct dossier_plan *plan, const void *request,
                    struct run_id run)
{
    struct gathering *gathering = lookup_new(struct gathering, peer);
    struct arena *arena = &gathering->lookup.arena;
    gathering->lookup.read = read_dossier;
    gathering->lookup.use = use_dossier;
    gathering->plan = plan;
    gathering->request = record_copy(arena, plan->request_type, request);
    gathering->run = run;
    const struct job *live = core_find_job(peer->controller->core, run.job, arena);
    if (live)
        gathering->dossier.job = *(struct job *)record_copy(arena, &job_type, live);
}
