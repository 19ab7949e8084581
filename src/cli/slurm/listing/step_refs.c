#include "cli/slurm/listing/step_refs.h"

#include "base/ranges.h"
#include "base/text.h"
#include "cli/slurm/job_ids.h"

#include <string.h>

bool step_refs_parse(struct arena *arena, const char *text, step_ref_vector *refs, struct error *err)
{
    string_vector ids = job_ids_split(arena, &(string_vector){ &text, 1 });
    vector_each (id, &ids) {
        char *item = arena_strdup(arena, *id), *dot = strchr(item, '.');
        struct step_ref ref = { .step = dot ? dot + 1 : NULL };
        if (dot)
            *dot = '\0';
        if (!job_ref_parse(arena, item, &ref.job, err))
            return error_wrap(err, "Invalid job id: %.60s", *id);
        arena_push(arena, refs, ref);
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
    struct error unused; /* Both lists were parsed before, so parsing them again cannot fail. */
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
    job->tasks = ranges_text(arena, &kept);
}
