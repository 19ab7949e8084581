#include "cli/rota/nest/outer_job.h"

#include "base/size.h"
#include "base/text.h"
#include "cli/common/commands_path.h"
#include "cli/rota/nest/child_processes.h"
#include "cluster/cluster_dir.h"
#include "os/program.h"
#include "os/spawn.h"

#include <string.h>
#include <unistd.h>

/* Launchers do not get these variables. srun would take most of them for its own options, and each node
 * has GPUs of its own. */
#define NOT_FOR_LAUNCHERS                                                                                   \
    "SRUN_,SLURM_NTASKS,SLURM_NPROCS=,SLURM_CPUS_PER_,SLURM_CPU_BIND,SLURM_MEM_BIND,SLURM_GPU,SLURM_TRES_," \
    "SLURM_DIST,SLURM_HINT=,SLURM_THREADS_PER_CORE=,SLURM_EXPORT_ENV=,SLURM_LABELIO=,SLURM_STD,"            \
    "CUDA_VISIBLE_DEVICES=," TOKEN_VARIABLE "="

/* Slurm comes last, because a job from rota's qsub has some of Slurm's variables too. */
static const struct outer_kind *const kinds[] = { &outer_pbs, &outer_grid_engine, &outer_slurm };

bool outer_find(struct arena *arena, struct outer *outer, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        *outer = (struct outer){ arena, kinds[i], kinds[i]->job(), .is_rota = getenv("ROTA_RUN") };
        if (!outer->job)
            continue;
        if (!kinds[i]->read_grants(outer, err))
            return error_wrap(err, "cannot tell what %s job %s was given", kinds[i]->name, outer->job);
        return outer->grants.count ||
               error_set(err, ERR_NO_NODE, "%s job %s names no nodes", kinds[i]->name, outer->job);
    }
    return error_set(
        err, ERR_NO_JOB,
        "this is not a job of Slurm, Grid Engine, PBS or rota; run it under sbatch, salloc or qsub");
}

const char *outer_program(const struct outer *outer, const char *name)
{
    const char *own = arena_printf(outer->arena, "%s/%s", program_commands_folder(outer->arena), name);
    if (outer->is_rota && access(own, X_OK) == 0)
        return own;
    string_vector folders = spawn_path_folders(outer->arena);
    /* Grid Engine and PBS start jobs with a bare PATH, so their own folders are searched too. */
    if (getenv("SGE_BINARY_PATH"))
        arena_push(outer->arena, &folders, getenv("SGE_BINARY_PATH"));
    if (outer->kind == &outer_pbs)
        arena_push(outer->arena, &folders,
                   arena_printf(outer->arena, "%s/bin", text_or(getenv("PBS_EXEC"), "/opt/pbs")));
    return spawn_find(outer->arena, name, &folders, commands_path_is_foreign);
}

void outer_grant(struct outer *outer, const char *host, uint32_t cpus, uint64_t memory_bytes)
{
    vector_each (grant, &outer->grants) {
        if (text_equal(grant->node, host)) {
            grant->cpus += cpus;
            grant->memory_bytes += memory_bytes;
            return;
        }
    }
    arena_push(outer->arena, &outer->grants, (struct grant){ host, cpus, memory_bytes });
}

string_vector outer_node_words(const struct outer *outer, const struct node_options *options,
                               const struct grant *grant)
{
    struct arena *arena = outer->arena;
    string_vector words = { options->words.items, options->words.count };
    arena_push(arena, &words, arena_printf(arena, "--name=%s", grant->node));
    arena_push(arena, &words, arena_printf(arena, "--cpus=%u", grant->cpus));
    if (grant->memory_bytes)
        arena_push(arena, &words, arena_printf(arena, "--mem=%s", size_text(grant->memory_bytes).text));
    return words;
}

struct node_launch outer_launch(const struct outer *outer, const struct node_options *options,
                                string_vector launcher, string_vector words, enum notice_method method)
{
    struct arena *arena = outer->arena;
    struct node_launch launch = {
        .environment = children_environment(arena, launcher.count ? NOT_FOR_LAUNCHERS : TOKEN_VARIABLE "="),
        .method = method,
    };
    arena_push(arena, &launch.environment, arena_printf(arena, TOKEN_VARIABLE "=%s", options->token));
    vector_each (word, &launcher)
        arena_push(arena, &launch.words, *word);
    vector_each (word, &words)
        arena_push(arena, &launch.words, *word);
    if (method == NOTICE_BY_END_OF_INPUT)
        arena_push(arena, &launch.words, "--until-end-of-input");
    return launch;
}
