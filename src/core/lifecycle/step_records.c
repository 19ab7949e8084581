#include "core/lifecycle/step_records.h"

#include "base/text.h"
#include "core/lifecycle/tables.h"

enum {
    MAX_STEPS_IN_JOB_RECORD = 16
};

/* The step's number is padded, so that the entries load in the order of the steps. */
static void save(struct core *core, const struct job_step *step, bool is_live)
{
    tables_save_entry(core, &job_step_type,
                      short_text_printf("%" PRIu64 ".%u.%08x", step->job, step->attempt, step->id).text,
                      is_live ? step : NULL);
}

static bool has_entry(const struct live_attempt *attempt, const struct job_step *step)
{
    return attempt->step_storage.items[step - attempt->record->steps.items].has_entry;
}

void step_records_add(struct core *core, struct live_job *job)
{
    size_t last = job->attempt->step_storage.count - 1;
    job->attempt->step_storage.items[last].has_entry = last >= MAX_STEPS_IN_JOB_RECORD;
    step_records_touch(core, job, &job->attempt->record->steps.items[last]);
}

void step_records_touch(struct core *core, struct live_job *job, const struct job_step *step)
{
    if (has_entry(job->attempt, step))
        save(core, step, true);
    tables_touch_job(core, job);
}

void step_records_drop(struct core *core, const struct live_job *job, const struct job_step *step)
{
    if (has_entry(job->attempt, step))
        save(core, step, false);
}

void step_records_delete(struct core *core, const struct job_step *step)
{
    save(core, step, false);
}

const struct allocation *step_records_allocation(const struct live_job *job, struct arena *arena)
{
    const struct allocation *whole = job->record.allocation;
    if (!whole || !whole->steps.count)
        return whole;
    struct allocation *stored = arena_copy(arena, whole, sizeof *whole);
    stored->steps = (step_vector){ 0 };
    vector_each (step, &whole->steps) {
        if (!has_entry(job->attempt, step))
            arena_push(arena, &stored->steps, *step);
    }
    return stored;
}
