#include "client/rerun_advice.h"

#include "base/text.h"

#include <string.h>

/* Of two findings that advise the same option, the first is about the failure itself. */
static void add_options(struct arena *arena, const struct explanation_group *group, string_vector *options)
{
    vector_each (finding, &group->explanation.findings) {
        vector_each (option, &finding->options) {
            bool is_new = true;
            vector_each (earlier, options)
                is_new &= strncmp(*earlier, *option, strcspn(*option, "=") + 1) != 0;
            if (is_new)
                arena_push(arena, options, *option);
        }
    }
}

/* The parts of a heterogeneous job need more time together, but more of anything else only where it ran out.
 */
static struct rerun_advice advice_for_part(struct arena *arena, const struct explanation_group *group)
{
    const struct job *job = &group->explanation.job;
    struct rerun_advice advice = { 0 };
    add_options(arena, group, &advice.options);
    bool is_for_part = advice.options.count;
    vector_each (option, &advice.options)
        is_for_part &= !text_after(*option, "--time");
    if (is_for_part)
        advice.job = job_label(arena, job);
    else if (!job->het_offset)
        advice.job = arena_printf(arena, "%" PRIu64, job->id);
    return advice;
}

struct rerun_advice rerun_advice_for_group(struct arena *arena, const struct explanation_group *group)
{
    const struct job *job = &group->explanation.job;
    struct rerun_advice advice = { 0 };
    /* A later part is requeueable only if the first has a script. */
    bool has_script = job->spec->kind == JOB_BATCH || (job->het_offset && job->requeueable);
    if (!has_script || !explanation_group_went_wrong(group))
        return advice;
    if (job->het_size)
        return advice_for_part(arena, group);
    if (!group->tasks)
        advice.job = arena_printf(arena, "%" PRIu64, job->id);
    else
        advice.job = arena_printf(arena, group->task_count > 1 ? "%" PRIu64 "_[%s]" : "%" PRIu64 "_%s",
                                  job->array_id, group->tasks);
    add_options(arena, group, &advice.options);
    return advice;
}

struct rerun_advice rerun_advice_for_all(struct arena *arena, const explanation_group_vector *groups)
{
    if (!groups->items[0].array_is_whole)
        return groups->count == 1 ? rerun_advice_for_group(arena, groups->items) : (struct rerun_advice){ 0 };
    struct rerun_advice advice = { .only_failed = true };
    vector_each (group, groups) {
        const struct job *job = &group->explanation.job;
        if (job->state == JOB_COMPLETED || !explanation_group_went_wrong(group))
            continue;
        advice.job = arena_printf(arena, "%" PRIu64, job->array_id);
        add_options(arena, group, &advice.options);
    }
    return advice;
}

const char *rerun_advice_command(struct arena *arena, const struct rerun_advice *advice)
{
    const char *quote = strchr(advice->job, '[') ? "'" : "";
    return arena_printf(arena, "rota rerun %s%s%s%s%s%s", quote, advice->job, quote,
                        advice->only_failed ? " --failed" : "", advice->options.count ? " " : "",
                        text_join(arena, &advice->options, " "));
}
