#include "cli/slurm/listing/steps.h"

#include <signal.h>
#include <string.h>

/* The length up to the next comma that is not between brackets. */
static size_t item_length(const char *text)
{
    size_t length = 0;
    for (bool bracketed = false; text[length] && (bracketed || text[length] != ','); length++)
        bracketed = text[length] == '[' || (bracketed && text[length] != ']');
    return length;
}

bool step_refs_parse(struct arena *arena, const char *text, step_ref_vector *refs, struct error *err)
{
    while (*(text += strspn(text, ", \t\n"))) {
        size_t length = MIN(item_length(text), strcspn(text, " \t\n"));
        char *item = arena_copy(arena, text, length), *dot = strchr(item, '.');
        struct step_ref ref = { .step = dot ? dot + 1 : NULL };
        if (dot)
            *dot = '\0';
        if (!job_ref_parse(arena, item, &ref.job, err))
            return error_wrap(err, "Invalid job id: %.*s", (int)MIN(length, 60), text);
        arena_push(arena, refs, ref);
        text += length;
    }
    return true;
}

bool step_refs_name(const step_ref_vector *refs, const struct job *job, const char *step)
{
    vector_each (ref, refs) {
        if ((!ref->step || text_equal(ref->step, step)) && job_ref_names(&ref->job, job))
            return true;
    }
    return !refs->count;
}

void step_refs_narrow(struct arena *arena, const step_ref_vector *refs, struct job_filter *filter)
{
    vector_each (ref, refs)
        arena_push(arena, &filter->jobs, ref->job);
}

void step_refs_cut_block(struct arena *arena, const step_ref_vector *refs, struct job *job)
{
    if (!job->tasks || !refs->count)
        return;
    AUTO_RANGES struct ranges wanted = { 0 }, block = { 0 };
    struct error unused; /* Both lists have been read before. */
    vector_each (ref, refs) {
        if (!ref->job.tasks && job_ref_names(&ref->job, job))
            return;
        if (ref->job.tasks && ref->job.id == job->array_id)
            ranges_parse(&wanted, ref->job.tasks, &unused);
    }
    ranges_parse(&block, job->tasks, &unused);
    AUTO_RANGES struct ranges kept = ranges_extract(&block, &wanted);
    if (ranges_count(&kept) == 1) {
        job->task = maybe_of(ranges_first(&kept));
        job->tasks = NULL;
        return;
    }
    AUTO_BUFFER struct buffer text = { 0 };
    ranges_format(&kept, &text);
    job->tasks = arena_strdup(arena, buffer_text(&text));
}

/* Slurm judges a step by how its process ended, whatever became of the job. */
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

/* When a job is stopped, its shell may see a child die of SIGTERM, and exit, before its own signal lands. */
static const struct outcome *script_outcome(struct arena *arena, const struct job_run *run)
{
    bool stopped = run->stop_cause != STOP_NONE && run->stop_cause != STOP_FINISHED;
    if (!stopped || !run->outcome || run->outcome->exit_code != 128 + SIGTERM)
        return run->outcome;
    struct outcome *outcome = arena_new(arena, struct outcome);
    *outcome = (struct outcome){ .signal = SIGTERM, .usage = run->outcome->usage };
    return outcome;
}

static const struct step *batch_step(struct arena *arena, const struct job *job)
{
    struct share *share = arena_copy(arena, job->run->shares.items, sizeof *share);
    share->tasks = 1;
    struct step *step = arena_new(arena, struct step);
    *step = (struct step){ "batch", "batch", *job, *job->run };
    step->run.shares.items = share;
    step->run.shares.count = 1;
    step->run.outcome = script_outcome(arena, job->run);
    step->extent.run = &step->run;
    step->extent.state = script_state(job, step->run.outcome);
    step->extent.cancelled_by.set = false;
    step->extent.submit_ms = job->run->start_ms;
    step->extent.eligible_ms = maybe_of(job->run->start_ms);
    return step;
}

void steps_add_rows(struct arena *arena, const struct row *job, const step_ref_vector *refs, row_vector *rows)
{
    const struct job_run *run = job->job->run;
    if (!run || !run->shares.count || !step_refs_name(refs, job->job, "batch"))
        return;
    const struct step *step = batch_step(arena, job->job);
    arena_push(arena, rows, { job->view, &step->extent, .step = step });
}

void job_rows_visit(const row_vector *rows, bool unfold, void (*visit)(void *context, const struct row *row),
                    void *context)
{
    vector_each (row, rows) {
        AUTO_RANGES struct ranges tasks = { 0 };
        if (!unfold || !row->job->tasks || !ranges_parse(&tasks, row->job->tasks, &(struct error){ 0 })) {
            visit(context, row);
            continue;
        }
        struct job task = *row->job;
        task.tasks = NULL;
        vector_each (run, &tasks.runs) {
            range_each (index, run) {
                task.task = maybe_of(index);
                visit(context, &(struct row){ row->view, .job = &task });
            }
        }
    }
}
