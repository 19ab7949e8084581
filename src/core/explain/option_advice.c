#include "core/explain/option_advice.h"

#include "base/duration.h"
#include "base/size.h"

#define MINUTE_S UINT64_C(60)
#define HOUR_S (60 * MINUTE_S)

static uint64_t round_up(uint64_t amount, uint64_t step)
{
    return MAX(number_divide_up(amount, step), 1) * step;
}

const char *option_advice_cpus(struct arena *arena, const struct job *job, const struct node_alloc *alloc,
                               uint32_t cpus)
{
    switch (qsub_dialect(job->spec->qsub)) {
    case DIALECT_GRID_ENGINE:
        return arena_printf(arena, "-pe %s %zu", text_or(job->spec->qsub->parallel_environment, "smp"),
                            cpus * job->allocation->node_allocs.count);
    case DIALECT_PBS:
        return arena_printf(arena, "-l select=%zu:ncpus=%u", job->allocation->node_allocs.count, cpus);
    case DIALECT_SLURM:
        break;
    }
    uint32_t tasks = MAX(alloc->tasks, 1);
    if (cpus >= tasks)
        return arena_printf(arena, "--cpus-per-task=%" PRIu64, number_divide_up(cpus, tasks));
    if (job->spec->resources.tasks_per_node)
        return arena_printf(arena, "--ntasks-per-node=%u", cpus);
    return arena_printf(arena, "--ntasks=%zu", cpus * job->allocation->node_allocs.count);
}

static uint64_t round_size(uint64_t bytes)
{
    if (bytes > 2000 * MIB)
        return round_up(bytes, bytes <= 32 * GIB ? GIB : 4 * GIB);
    if (bytes > 500 * MIB)
        return round_up(bytes, 100 * MIB);
    return round_up(bytes, bytes <= 100 * MIB ? 10 * MIB : 50 * MIB);
}

static uint64_t round_memory(uint64_t bytes, uint64_t maximum)
{
    return maximum ? MIN(round_size(bytes), maximum / MIB * MIB) : round_size(bytes);
}

struct short_text option_advice_memory(const struct job *job, const struct node_alloc *alloc, uint64_t bytes,
                                       uint64_t maximum)
{
    enum dialect dialect = qsub_dialect(job->spec->qsub);
    enum memory_basis basis = job->spec->resources.memory.basis;
    if (dialect == DIALECT_PBS)
        return short_text_printf("-l mem=%" PRIu64 "mb",
                                 round_memory(bytes, maximum) * job->allocation->node_allocs.count / MIB);
    const char *flag = "--mem";
    uint64_t parts = 1;
    if (dialect == DIALECT_GRID_ENGINE || basis == MEMORY_PER_CPU) {
        flag = dialect == DIALECT_GRID_ENGINE ? "-l h_vmem" : "--mem-per-cpu";
        parts = MAX(alloc->cpus, 1);
    } else if (basis == MEMORY_PER_GPU) {
        flag = "--mem-per-gpu";
        parts = MAX(alloc->gpus.count, 1);
    }
    return short_text_printf("%s=%s", flag,
                             size_text(round_memory(number_divide_up(bytes, parts), maximum / parts)).text);
}

struct short_text option_advice_time(const struct job *job, int64_t seconds, int64_t maximum)
{
    uint64_t s = (uint64_t)seconds, step = s <= 4 * HOUR_S ? 30 * MINUTE_S : HOUR_S;
    if (s <= HOUR_S)
        step = s <= 10 * MINUTE_S ? MINUTE_S : 5 * MINUTE_S;
    s = maximum ? MIN(round_up(s, step), (uint64_t)maximum) : round_up(s, step);
    enum dialect dialect = qsub_dialect(job->spec->qsub);
    if (dialect == DIALECT_SLURM)
        return short_text_printf("--time=%s", duration_padded_text((int64_t)s).text);
    return short_text_printf("-l %s=%02" PRIu64 ":%02" PRIu64 ":00",
                             dialect == DIALECT_PBS ? "walltime" : "h_rt", s / HOUR_S, s % HOUR_S / MINUTE_S);
}

struct short_text option_advice_gpus(const struct job *job, uint32_t gpus)
{
    uint64_t per_node = number_divide_up(gpus, job->allocation->node_allocs.count);
    enum dialect dialect = qsub_dialect(job->spec->qsub);
    if (dialect != DIALECT_SLURM)
        return short_text_printf("-l %s=%" PRIu64, dialect == DIALECT_PBS ? "ngpus" : "gpu", per_node);
    return job->spec->resources.gpus_per_node ? short_text_printf("--gres=gpu:%" PRIu64, per_node)
                                              : short_text_printf("--gpus=%u", gpus);
}

const struct job *option_advice_as_sbatch(struct arena *arena, const struct job *job)
{
    struct job *copy = arena_copy(arena, job, sizeof *job);
    struct job_spec *spec = arena_copy(arena, job->spec, sizeof *spec);
    spec->qsub = NULL;
    copy->spec = spec;
    return copy;
}
