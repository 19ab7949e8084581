#include "cli/slurm/listing/step_refs.h"

#include "base/ranges.h"
#include "base/text.h"
#include "cli/slurm/job_ids.h"

#include <string.h>

static int compare_steps(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) : COMPARE(a != NULL, b != NULL);
}

static int compare_refs(const void *a, const void *b)
{
    return compare_steps(((const struct step_ref *)a)->step, ((const struct step_ref *)b)->step);
}

static int compare_with_step(const void *step, const void *names)
{
    return compare_steps(*(const char *const *)step, ((const struct step_names *)names)->step);
}

static void make_indexes(struct arena *arena, step_ref_vector *refs)
{
    struct step_ref *sorted = arena_copy(arena, refs->items, refs->count * sizeof *sorted);
    struct job_ref *jobs = arena_alloc(arena, refs->count * sizeof *jobs);
    qsort(sorted, refs->count, sizeof *sorted, compare_refs);
    refs->by_step.count = 0;
    for (size_t first = 0, end = 0; first < refs->count; first = end) {
        for (; end < refs->count && !compare_refs(&sorted[first], &sorted[end]); end++)
            jobs[end] = sorted[end].job;
        arena_push(arena, &refs->by_step,
                   (struct step_names){ sorted[first].step, job_names_of(arena, jobs + first, end - first) });
    }
    refs->jobs =
        refs->by_step.count == 1 ? refs->by_step.items->jobs : job_names_of(arena, jobs, refs->count);
}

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
    if (ids.count)
        make_indexes(arena, refs);
    return true;
}

static bool is_named_with(const step_ref_vector *refs, const struct job *job, const char *step)
{
    const struct step_names *names =
        bsearch(&step, refs->by_step.items, refs->by_step.count, sizeof *names, compare_with_step);
    return names && job_names_include(&names->jobs, job);
}

bool step_refs_name(const step_ref_vector *refs, const struct job *job, const char *step)
{
    return !refs->count || is_named_with(refs, job, NULL) || (step && is_named_with(refs, job, step));
}

void step_refs_narrow(struct arena *arena, const step_ref_vector *refs, struct job_filter *filter)
{
    vector_each (ref, refs)
        arena_push(arena, &filter->jobs, ref->job);
    job_names_merge_refs(arena, filter);
}

void step_refs_cut_block(struct arena *arena, const step_ref_vector *refs, struct job *job)
{
    const struct named_job *array = job->tasks ? job_names_find(&refs->jobs, job->array_id) : NULL;
    if (!array || array->is_whole)
        return;
    AUTO_RANGES struct ranges kept = job_names_of_block(&refs->jobs, job);
    if (ranges_count(&kept) == 1) {
        job->task = maybe_of(ranges_first(&kept));
        job->tasks = NULL;
        return;
    }
    job->tasks = ranges_text(arena, &kept);
}
