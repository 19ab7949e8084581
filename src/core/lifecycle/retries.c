#include "core/lifecycle/retries.h"

#include "base/duration.h"
#include "base/size.h"
#include "core/lifecycle/admission.h"

static void ask_for(struct job_spec *spec, const struct job *job, enum job_state ending, uint64_t units)
{
    if (ending == JOB_TIMEOUT)
        spec->time_limit_s = maybe_of((int64_t)units);
    else
        spec->resources.memory = (struct memory_request){ job->memory.basis, units * MIB };
}

static bool could_run(struct core *core, const struct job_spec *spec)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct job_spec trial = *spec;
    /* The job has been admitted once already, so its owner's groups are not checked again. */
    struct caller owner = { spec->uid, spec->gid, .is_operator = true };
    return admission_check(core, &owner, &trial, 0, &arena, &(struct error){ 0 });
}

bool retries_raise_request(struct core *core, const struct live_job *job, enum job_state ending,
                           struct job_spec *spec)
{
    const struct job *record = &job->record;
    if (record->retries_used >= record->spec->retries || record->spec->kind != JOB_BATCH)
        return false;
    if (ending == JOB_TIMEOUT && record->time_limit_s >= DURATION_UNLIMITED)
        return false;
    uint64_t had =
        ending == JOB_TIMEOUT ? (uint64_t)record->time_limit_s : number_divide_up(record->memory.bytes, MIB);
    uint64_t fits = had, too_much = 2 * had + 1;
    for (uint64_t units = 2 * had; fits + 1 < too_much; units = fits + (too_much - fits) / 2) {
        ask_for(spec, record, ending, units);
        *(could_run(core, spec) ? &fits : &too_much) = units;
    }
    ask_for(spec, record, ending, fits);
    return fits > had;
}
