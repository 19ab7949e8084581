#include "node/shepherd/chore.h"

#include "node/site_script.h"
#include "os/clock.h"

#include <signal.h>

static const char *name_of(enum chore_kind kind)
{
    return kind == CHORE_PROLOG ? "Prolog" : "Epilog";
}

/* Nothing comes from the job's own environment, since the script may run as root. */
static const char **make_environment(struct arena *arena, enum chore_kind kind, const struct job_place *place,
                                     const struct outcome *outcome)
{
    const struct launch *launch = place->launch;
    const struct node_alloc *alloc = &launch->job.run->node_allocs.items[launch->alloc];
    struct variables variables = { .arena = arena };
    slurm_variables_add_job(&variables,
                            &(struct job_description){ &launch->job, launch->array, place->owner->name,
                                                       place->cluster->cluster_name });
    site_script_add_variables(&variables, place->spool);
    variables_set(&variables, "SLURM_JOB_WORK_DIR", launch->job.spec->work_dir);
    variables_set(&variables, "SLURM_SCRIPT_CONTEXT",
                  kind == CHORE_PROLOG ? "prolog_slurmd" : "epilog_slurmd");
    if (alloc->gpus.count)
        variables_set(&variables, "CUDA_VISIBLE_DEVICES", node_alloc_gpu_list(arena, alloc));
    if (kind == CHORE_EPILOG)
        variables_set(&variables, "SLURM_JOB_EXIT_CODE2",
                      arena_printf(arena, "%u:%u", outcome->exit_code, outcome->signal));
    return variables_finish(&variables);
}

static void conclude(struct chore *chore, bool has_succeeded)
{
    if (!has_succeeded)
        error_prefix(&chore->failure, "%s error", name_of(chore->kind));
    chore->pid = 0;
    chore->deadline_ms.set = false;
    arena_free(&chore->arena);
}

static void start_next(struct chore *chore)
{
    if (chore->started == chore->paths.count) {
        conclude(chore, true);
        return;
    }
    chore->script.path = chore->paths.items[chore->started++];
    chore->pid = site_script_start(&chore->script, chore->environment, &chore->failure);
    if (chore->pid < 0) {
        conclude(chore, false);
        return;
    }
    confine_exempt(chore->confinement, chore->pid);
    if (chore->script.timeout_s)
        chore->deadline_ms = maybe_of(clock_steady_ms() + chore->script.timeout_s * INT64_C(1000));
}

void chore_start(struct chore *chore, enum chore_kind kind, const struct job_place *place,
                 const struct outcome *outcome)
{
    struct site_script script = kind == CHORE_PROLOG ? place->cluster->prolog : place->cluster->epilog;
    if (!script.path)
        return;
    *chore = (struct chore){ .kind = kind, .confinement = place->confinement, .script = script };
    chore->environment = make_environment(&chore->arena, kind, place, outcome);
    if (site_script_list(&chore->arena, script.path, &chore->paths, &chore->failure))
        start_next(chore);
    else
        conclude(chore, false);
}

void chore_advance(struct chore *chore)
{
    if (clock_steady_ms() < maybe_or(chore->deadline_ms, INT64_MAX))
        return;
    kill(-chore->pid, SIGKILL);
    chore->was_late = true;
    chore->deadline_ms.set = false;
}

bool chore_note_exit(struct chore *chore, pid_t child, int wait_status)
{
    if (child != chore->pid)
        return false;
    if (site_script_judge(&chore->script, wait_status, chore->was_late, &chore->failure))
        start_next(chore);
    else
        conclude(chore, false);
    return true;
}
