#include "node/shepherd/prolog_epilog.h"

#include "base/text.h"
#include "node/common/site_script.h"
#include "os/clock.h"

#include <signal.h>

static const char *name_of(enum prolog_epilog_kind kind)
{
    return kind == SITE_PROLOG ? "Prolog" : "Epilog";
}

/* Nothing comes from the job's own environment, since the script may run as root. */
static const char **make_environment(struct arena *arena, enum prolog_epilog_kind kind,
                                     const struct job_place *place, const struct outcome *outcome)
{
    const struct launch *launch = place->launch;
    const struct node_alloc *alloc = &launch->job.allocation->node_allocs.items[launch->alloc];
    struct variables variables = { .arena = arena };
    slurm_variables_add_job(&variables,
                            &(struct job_description){ &launch->job, launch->array, place->owner->name,
                                                       place->cluster->cluster_name });
    site_script_add_variables(&variables, place->spool);
    variables_set(&variables, "SLURM_JOB_WORK_DIR", launch->job.spec->work_dir);
    variables_set(&variables, "SLURM_SCRIPT_CONTEXT",
                  kind == SITE_PROLOG ? "prolog_slurmd" : "epilog_slurmd");
    if (alloc->gpus.count)
        variables_set(&variables, "CUDA_VISIBLE_DEVICES", node_alloc_gpu_list(arena, alloc));
    if (alloc->gpu_uuids.count)
        variables_set(&variables, "ROTA_GPU_UUIDS", text_join(arena, &alloc->gpu_uuids, ","));
    if (kind == SITE_EPILOG)
        variables_set(&variables, "SLURM_JOB_EXIT_CODE2",
                      arena_printf(arena, "%u:%u", outcome->exit_code, outcome->signal));
    return variables_finish(&variables);
}

static void conclude(struct prolog_epilog *prolog_epilog, bool has_succeeded)
{
    if (!has_succeeded)
        error_prefix(&prolog_epilog->failure, "%s error", name_of(prolog_epilog->kind));
    prolog_epilog->pid = 0;
    prolog_epilog->deadline_ms.set = false;
    arena_free(&prolog_epilog->arena);
}

static void start_next(struct prolog_epilog *prolog_epilog)
{
    if (prolog_epilog->started == prolog_epilog->paths.count) {
        conclude(prolog_epilog, true);
        return;
    }
    prolog_epilog->script.path = prolog_epilog->paths.items[prolog_epilog->started++];
    prolog_epilog->pid =
        site_script_start(&prolog_epilog->script, prolog_epilog->environment, &prolog_epilog->failure);
    if (prolog_epilog->pid < 0) {
        conclude(prolog_epilog, false);
        return;
    }
    confine_exempt(prolog_epilog->confinement, prolog_epilog->pid);
    if (prolog_epilog->script.timeout_s)
        prolog_epilog->deadline_ms =
            maybe_of(clock_steady_ms() + prolog_epilog->script.timeout_s * INT64_C(1000));
}

void prolog_epilog_start(struct prolog_epilog *prolog_epilog, enum prolog_epilog_kind kind,
                         const struct job_place *place, const struct outcome *outcome)
{
    struct site_script script = kind == SITE_PROLOG ? place->cluster->prolog : place->cluster->epilog;
    if (!script.path)
        return;
    *prolog_epilog =
        (struct prolog_epilog){ .kind = kind, .confinement = place->confinement, .script = script };
    prolog_epilog->environment = make_environment(&prolog_epilog->arena, kind, place, outcome);
    if (site_script_list(&prolog_epilog->arena, script.path, &prolog_epilog->paths, &prolog_epilog->failure))
        start_next(prolog_epilog);
    else
        conclude(prolog_epilog, false);
}

void prolog_epilog_advance(struct prolog_epilog *prolog_epilog)
{
    if (clock_steady_ms() < maybe_or(prolog_epilog->deadline_ms, INT64_MAX))
        return;
    kill(-prolog_epilog->pid, SIGKILL);
    prolog_epilog->was_late = true;
    prolog_epilog->deadline_ms.set = false;
}

bool prolog_epilog_note_exit(struct prolog_epilog *prolog_epilog, pid_t child, int wait_status)
{
    if (child != prolog_epilog->pid)
        return false;
    if (site_script_judge(&prolog_epilog->script, wait_status, prolog_epilog->was_late,
                          &prolog_epilog->failure))
        start_next(prolog_epilog);
    else
        conclude(prolog_epilog, false);
    return true;
}
