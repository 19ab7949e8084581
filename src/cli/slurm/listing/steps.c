#include "cli/slurm/listing/steps.h"

#include "base/duration.h"
#include "wire/step_requests.h"

#include <signal.h>

/* Slurm gives a step its state by how the step's process ended, whatever became of the job. */
static enum job_state script_state(const struct job *job, const struct outcome *outcome)
{
    if (!job_state_is_final(job->state))
        return job->state == JOB_SUSPENDED ? JOB_SUSPENDED : JOB_RUNNING;
    if (job->state == JOB_OUT_OF_MEMORY)
        return JOB_OUT_OF_MEMORY;
    if (!outcome || outcome->signal)
        return JOB_CANCELLED;
    return outcome->exit_code || outcome->failure ? JOB_FAILED : JOB_COMPLETED;
}

/* When a job is stopped, its shell may see a child die of SIGTERM and exit with 143 before the shell's own
 * signal arrives. Such an exit is shown as the signal. */
static const struct outcome *script_outcome(struct arena *arena, const struct allocation *allocation)
{
    bool stopped = allocation->stop_cause != STOP_NONE && allocation->stop_cause != STOP_FINISHED;
    if (!stopped || !allocation->outcome || allocation->outcome->exit_code != 128 + SIGTERM)
        return allocation->outcome;
    struct outcome *outcome = arena_new(arena, struct outcome);
    *outcome = (struct outcome){ .signal = SIGTERM, .usage = allocation->outcome->usage };
    return outcome;
}

/* Starts a step as a copy of its job. The caller then fills in what differs for the step. */
static struct step *step_from_job(struct arena *arena, const struct job *job, int64_t start_ms)
{
    struct step *step = arena_new(arena, struct step);
    *step = (struct step){ .as_job = *job, .allocation = *job->allocation };
    step->allocation.steps = (step_vector){ 0 };
    step->allocation.start_ms = step->as_job.submit_ms = start_ms;
    step->as_job.allocation = &step->allocation;
    step->as_job.eligible_ms = maybe_of(start_ms);
    step->as_job.reason = REASON_NONE;
    return step;
}

static const struct step *batch_step(struct arena *arena, const struct job *job)
{
    struct node_alloc *alloc = arena_copy(arena, job->allocation->node_allocs.items, sizeof *alloc);
    alloc->tasks = 1;
    struct step *step = step_from_job(arena, job, job->allocation->start_ms);
    step->id = step->name = "batch";
    step->allocation.node_allocs.items = alloc;
    step->allocation.node_allocs.count = 1;
    step->allocation.outcome = script_outcome(arena, job->allocation);
    step->as_job.state = script_state(job, step->allocation.outcome);
    step->as_job.cancelled_by.set = false;
    step->as_job.time_limit_s = DURATION_UNLIMITED;
    return step;
}

static const struct step *numbered_step(struct arena *arena, const struct job *job,
                                        const struct job_step *record)
{
    struct step *step = step_from_job(arena, job, record->start_ms);
    bool ended = job_state_is_final(record->state);
    step->id = arena_printf(arena, "%u", record->id);
    step->name = text_or(record->name, "");
    step->record = record;
    step->allocation.node_allocs.items = record->node_allocs.items;
    step->allocation.node_allocs.count = record->node_allocs.count;
    step->allocation.outcome = ended ? &record->outcome : NULL;
    step->allocation.suspended_ms = 0;
    step->allocation.suspended_since_ms.set &= !ended;
    step->as_job.state = ended ? record->state : job->state == JOB_SUSPENDED ? JOB_SUSPENDED : JOB_RUNNING;
    step->as_job.end_ms = ended ? record->end_ms : (struct maybe){ 0 };
    step->as_job.cancelled_by = record->cancelled_by;
    step->as_job.time_limit_s = maybe_or(record->time_limit_s, DURATION_UNLIMITED);
    return step;
}

static void add_row(struct arena *arena, const struct row *job, const struct step *step, row_vector *rows)
{
    arena_push(arena, rows, { job->view, &step->as_job, .step = step });
}

void steps_add_rows(struct arena *arena, const struct row *job, const step_ref_vector *refs, row_vector *rows)
{
    const struct allocation *allocation = job->job->allocation;
    if (!allocation || !allocation->node_allocs.count)
        return;
    if (job->job->spec->kind == JOB_BATCH && step_refs_name(refs, job->job, "batch"))
        add_row(arena, job, batch_step(arena, job->job), rows);
    vector_each (record, &allocation->steps) {
        if (record->id < FIRST_INTERNAL_STEP &&
            step_refs_name(refs, job->job, short_text_printf("%u", record->id).text))
            add_row(arena, job, numbered_step(arena, job->job, record), rows);
    }
}

/* A step that ended between the two requests appears twice. Its ended record is sorted first, so that the
 * ended record is kept. */
static int compare_steps(const void *left, const void *right)
{
    const struct job_step *a = left, *b = right;
    return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(b->end_ms.set, a->end_ms.set);
}

static void sort_and_drop_repeats(step_vector *steps)
{
    vector_sort(steps, compare_steps);
    size_t kept = 0;
    vector_each (step, steps) {
        if (!kept || steps->items[kept - 1].id != step->id)
            steps->items[kept++] = *step;
    }
    steps->count = kept;
}

static bool fetch_pages(struct client *client, struct arena *arena, struct step_query query,
                        const struct map *runs, struct error *err)
{
    for (bool more = true; more;) {
        const struct step_page *page = client_call(client, MSG_LIST_STEPS, &query, MSG_STEP_PAGE, arena, err);
        if (!page)
            return false;
        vector_each (step, &page->steps) {
            const uint64_t key[] = { step->job, step->attempt };
            struct allocation *allocation = map_get(runs, key, sizeof key);
            if (allocation)
                arena_push(arena, &allocation->steps, *step);
        }
        more = page->more;
        query.next_job = page->next_job;
        query.after = page->after;
    }
    return true;
}

bool steps_fetch_ended(struct client *client, struct arena *arena, job_vector *jobs, struct error *err)
{
    enum {
        JOBS_IN_A_QUERY = 1000
    };
    struct map runs = { 0 };
    u64_vector ids = { 0 };
    vector_each (job, jobs) {
        if (!job->allocation || !job->allocation->steps_made)
            continue;
        struct allocation *allocation = arena_copy(arena, job->allocation, sizeof *allocation);
        const uint64_t key[] = { job->id, job->attempt };
        job->allocation = allocation;
        map_put(&runs, key, sizeof key, allocation);
        if (!ids.count || ids.items[ids.count - 1] != job->id)
            arena_push(arena, &ids, job->id);
    }
    bool fetched = true;
    for (size_t done = 0; fetched && done < ids.count; done += JOBS_IN_A_QUERY) {
        u64_vector some = { ids.items + done, MIN(ids.count - done, JOBS_IN_A_QUERY), 0 };
        fetched = fetch_pages(client, arena, (struct step_query){ .jobs = some }, &runs, err);
    }
    map_each (entry, &runs)
        sort_and_drop_repeats(&((struct allocation *)entry->value)->steps);
    map_free(&runs, NULL);
    return fetched;
}
