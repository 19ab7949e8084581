#include "model/censor.h"

#include "model/command_line.h"

void censor_usage(struct usage *usage)
{
    usage->oom_victim.command = usage->waits = NULL;
}

/* The text of a failure may quote the command line or the script's first line. The text is replaced rather
 * than removed, because listings derive the state from its presence. */
static void censor_outcome(struct outcome *outcome)
{
    if (outcome->failure)
        outcome->failure = "only the job's owner and operators may see the cause";
    censor_usage(&outcome->usage);
}

void censor_step(struct job_step *step)
{
    step->submit_line = NULL;
    censor_outcome(&step->outcome);
}

static const struct job_spec *censored_spec(struct arena *arena, const struct job_spec *spec)
{
    struct job_spec *copy = arena_copy(arena, spec, sizeof *spec);
    copy->submit_line = copy->git_commit = NULL;
    copy->arguments = copy->warnings = (string_vector){ 0 };
    copy->script_hash = copy->context_hash = (struct bytes){ 0 };
    /* From sbatch the command is a script's path. From any other command it may be a whole command line. */
    if (spec->command && (spec->qsub || spec->kind != JOB_BATCH))
        copy->command = command_line_public_part(arena, spec->command);
    if (spec->qsub && spec->qsub->context.count) {
        struct qsub_spec *qsub = arena_copy(arena, spec->qsub, sizeof *qsub);
        qsub->context = (string_vector){ 0 };
        copy->qsub = qsub;
    }
    return copy;
}

static bool names_a_process(const struct usage *usage)
{
    return usage && (usage->oom_victim.command || usage->waits);
}

/* Most allocations have nothing to hide, and a listing then need not copy them. */
static bool has_private_text(const struct allocation *allocation)
{
    return allocation->steps.count || names_a_process(allocation->other_nodes_usage) ||
           names_a_process(allocation->steps_usage) ||
           (allocation->outcome &&
            (allocation->outcome->failure || names_a_process(&allocation->outcome->usage)));
}

/* The copy is deep, so the records behind its const pointers belong to this function. */
static const struct allocation *censored_allocation(struct arena *arena, const struct allocation *allocation)
{
    struct allocation *copy = record_copy(arena, &allocation_type, allocation);
    vector_each (step, &copy->steps)
        censor_step(step);
    if (copy->outcome)
        censor_outcome((struct outcome *)copy->outcome);
    if (copy->other_nodes_usage)
        censor_usage((struct usage *)copy->other_nodes_usage);
    if (copy->steps_usage)
        censor_usage((struct usage *)copy->steps_usage);
    return copy;
}

void censor_job(struct job *job, struct arena *arena)
{
    job->spec = censored_spec(arena, job->spec);
    if (job->allocation && has_private_text(job->allocation))
        job->allocation = censored_allocation(arena, job->allocation);
}
