#include "core/lifecycle/retries.h"

#include "base/duration.h"
#include "base/size.h"
#include "core/lifecycle/admission.h"

#include <string.h>

/* A trial is a job's spec while larger requests are tried in it. Its units are seconds or MiB. */
struct trial {
    struct core *core;
    const struct job *job;
    enum shortage shortage;
    struct job_spec *spec;
    struct error refusal; /* Why the latest request that could not run was refused. */
};

static void ask_for(struct trial *trial, uint64_t units)
{
    switch (trial->shortage) {
    case SHORT_OF_TIME:
        trial->spec->time_limit_s = maybe_of((int64_t)units);
        break;
    case SHORT_OF_MEMORY:
        trial->spec->resources.memory = (struct memory_request){ trial->job->memory.basis, units * MIB };
        break;
    case SHORT_OF_GPU_MEMORY:
        trial->spec->resources.gpu_memory_bytes = units * MIB;
        break;
    }
}

static bool could_run(struct trial *trial, uint64_t units)
{
    AUTO_ARENA struct arena arena = { 0 };
    ask_for(trial, units);
    struct job_spec spec = *trial->spec;
    /* The job has been admitted once already, so its owner's groups are not checked again. */
    struct caller owner = { spec.uid, spec.gid, .is_operator = true };
    struct error err;
    if (admission_check(trial->core, &owner, &spec, 0, &arena, &err))
        return true;
    trial->refusal = err;
    return false;
}

/* Asks for `wanted`, or else for the most that could run. Returns false if that is no more than `had`. */
static bool raise_towards(struct trial *trial, uint64_t had, uint64_t wanted)
{
    uint64_t fits = had, too_much = wanted + 1;
    for (uint64_t units = wanted; fits + 1 < too_much; units = fits + (too_much - fits) / 2)
        *(could_run(trial, units) ? &fits : &too_much) = units;
    ask_for(trial, fits);
    return fits > had;
}

/* Twice as many shards could come from a smaller GPU, so every share is raised as an amount of memory. */
static void forget_gpu_parts(struct arena *arena, struct resources *asked)
{
    gres_vector others = { 0 };
    vector_each (gres, &asked->gres) {
        if (gres_is_gpu_part(gres))
            asked->gpu_type = gres->type;
        else
            arena_push(arena, &others, *gres);
    }
    asked->gres = others;
}

static bool raise_gpu_memory_in_type(struct trial *trial, struct gpu_shortage shortage)
{
    /* Models that are sold with the same memory differ by a few per cent, and moving between them is no help.
     */
    uint64_t had = shortage.limit_bytes / MIB, used = shortage.used_bytes / MIB;
    if (!resources_want_share(&trial->spec->resources))
        return could_run(trial, had + had / 10);
    return raise_towards(trial, had, MAX(2 * had, used + used / 10));
}

/* The node cannot tell the size of a GPU that only the configuration describes. */
static uint64_t declared_gpu_bytes(const struct trial *trial)
{
    const struct node_alloc *alloc = trial->job->allocation->node_allocs.items;
    const struct host *host = inventory_find_host(&trial->core->inventory, alloc->node);
    return host && alloc->gpus.count ? host_gpu_memory_bytes(host, host_gpu_of(host, alloc, 0)) : 0;
}

/* The job keeps the type of GPU that it named for as long as that type can give more. If others held its
 * memory, it keeps its whole request. */
static bool raise_gpu_memory(struct trial *trial, struct arena *arena)
{
    struct resources *asked = &trial->spec->resources;
    struct gpu_shortage shortage = job_usage(trial->job).gpu_shortage;
    if (shortage.was_crowded_out)
        return true;
    if (!shortage.limit_bytes)
        shortage.limit_bytes = declared_gpu_bytes(trial);
    if (shortage.limit_bytes < MIB)
        return error_set(&trial->refusal, ERR_GRES, "the memory of the job's GPU is not known");
    forget_gpu_parts(arena, asked);
    asked->gpu_memory_bytes = shortage.limit_bytes;
    if (raise_gpu_memory_in_type(trial, shortage))
        return true;
    if (!asked->gpu_type)
        return false;
    asked->gpu_type = NULL;
    return raise_gpu_memory_in_type(trial, shortage);
}

bool retries_raise(struct core *core, const struct live_job *job, enum shortage shortage, struct arena *arena,
                   struct job_spec *spec, const char **refusal)
{
    const struct job *record = &job->record;
    *refusal = NULL;
    if (record->retries_used >= record->spec->retries || record->spec->kind != JOB_BATCH)
        return false;
    if (shortage == SHORT_OF_TIME && record->time_limit_s >= DURATION_UNLIMITED)
        return false;
    struct trial trial = { core, record, shortage, spec };
    uint64_t had = shortage == SHORT_OF_TIME ? (uint64_t)record->time_limit_s
                                             : number_divide_up(record->memory.bytes, MIB);
    if (shortage == SHORT_OF_GPU_MEMORY ? raise_gpu_memory(&trial, arena)
                                        : raise_towards(&trial, had, 2 * had))
        return true;
    /* The advice after the semicolon is for someone who is submitting a job. */
    if (*trial.refusal.text)
        *refusal = arena_copy(arena, trial.refusal.text, strcspn(trial.refusal.text, ";"));
    return false;
}
