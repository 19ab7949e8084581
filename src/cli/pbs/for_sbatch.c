#include "cli/pbs/for_sbatch.h"

#include "base/duration.h"
#include "base/size.h"
#include "cli/common/directives.h"
#include "cli/pbs/request.h"
#include "cli/pbs/resource_list.h"
#include "cli/slurm/submit/batch_options.h"

#include <string.h>

struct words {
    struct arena *arena;
    string_vector list;
};

/* A NULL value adds nothing, and nor does a count of 0. */
static void add(struct words *words, const char *option, const char *value)
{
    if (value)
        arena_push(words->arena, &words->list, arena_printf(words->arena, "--%s=%s", option, value));
}

static void add_count(struct words *words, const char *option, uint64_t count)
{
    add(words, option, count ? short_text_printf("%" PRIu64, count).text : NULL);
}

static void add_counts(struct words *words, const struct pbs_resources *shape)
{
    const struct chunk *chunk = &shape->chunk;
    uint32_t cpus = MAX(chunk->cpus, shape->whole.cpus), ranks = MAX(chunk->ranks, shape->whole.ranks);
    uint32_t gpus = MAX(chunk->gpus, shape->whole.gpus);
    add_count(words, "nodes", shape->chunk_count);
    add_count(words, "ntasks",
              shape->by_nodes ? (uint64_t)shape->chunk_count * chunk->cpus : shape->processes);
    add_count(words, "mincpus", shape->by_nodes ? shape->whole.cpus : cpus);
    add_count(words, "ntasks-per-node", ranks);
    add_count(words, "cpus-per-task", ranks && cpus > ranks && cpus % ranks == 0 ? cpus / ranks : 0);
    add(words, "gres", gpus ? short_text_printf("gpu:%u", gpus).text : NULL);
}

static void add_resources(struct words *words, const struct pbs_resources *shape, string_vector *warnings)
{
    add_counts(words, shape);
    add(words, "partition", shape->partition);
    add(words, "qos", shape->qos);
    uint64_t memory_bytes = MAX(shape->chunk.memory_bytes, shape->whole.memory_bytes);
    if (!memory_bytes && !shape->process_memory_bytes)
        memory_bytes = shape->virtual_memory_bytes;
    add_count(words, "mem", number_divide_up(memory_bytes, MIB));
    add_count(words, "mem-per-cpu", memory_bytes ? 0 : number_divide_up(shape->process_memory_bytes, MIB));
    add_count(words, "tmp", number_divide_up(shape->file_bytes, MIB));
    struct maybe limit_s = shape->wall_s.set ? shape->wall_s : shape->cpu_s;
    add(words, "time",
        text_or(shape->wall_in_minutes, limit_s.set ? duration_text(limit_s.value).text : NULL));
    const string_vector *hosts = shape->chunk.hosts.count ? &shape->chunk.hosts : &shape->whole.hosts;
    add(words, "nodelist", hosts->count ? text_join(words->arena, hosts, ",") : NULL);
    if (shape->exclusive)
        arena_push(words->arena, &words->list, "--exclusive");
    const string_vector *unread[] = { &shape->ignored, &shape->chunk.others, &shape->whole.others };
    for (size_t i = 0; i < COUNT_OF(unread); i++) {
        vector_each (name, unread[i])
            arena_push(
                words->arena, warnings,
                arena_printf(words->arena, "#PBS -l %s has no effect with sbatch; submit with qsub", *name));
    }
}

static void add_settings(struct words *words, const struct qsub_request *job)
{
    const struct submission *submission = &job->submission;
    const struct job_spec *spec = &submission->spec;
    add(words, "job-name", spec->name);
    add(words, "partition", spec->partition);
    add(words, "account", text_or(job->qsub.project, job->qsub.account));
    add(words, "output", job->qsub.stdout_path);
    add(words, "error", job->qsub.stderr_path);
    add(words, "chdir", job->work_dir);
    add(words, "mail-user", spec->mail_user);
    add_count(words, "nice", (uint64_t)abs(job->qsub.priority));
    add(words, "array",
        submission->throttle && submission->array
            ? arena_printf(words->arena, "%s%%%u", submission->array, submission->throttle)
            : submission->array);
    if (submission->hold)
        arena_push(words->arena, &words->list, "--hold");
}

/* Copies the settings that need not be spelled as options of sbatch first. */
static void copy_values(struct arena *arena, const struct qsub_request *job, struct job_request *to)
{
    const struct job_spec *from = &job->submission.spec;
    struct job_spec *spec = &to->submission.spec;
    spec->begin_ms = from->begin_ms.set ? from->begin_ms : spec->begin_ms;
    spec->requeue = from->requeue.set ? from->requeue : spec->requeue;
    spec->mail_events |= from->mail_events & ~(uint32_t)MAIL_REQUEUE;
    if (job->qsub.predecessors)
        to->submission.dependency = job->submission.dependency;
    vector_each (entry, &job->variables)
        arena_push(arena, &to->variables, *entry);
}

bool pbs_apply_for_sbatch(const struct script *script, struct option_parser *sbatch, struct error *err)
{
    if (!strcasestr(script->text.data, PBS_MARKER))
        return true;
    struct arena *arena = sbatch->arena;
    struct pbs_request request = { 0 };
    struct option_parser parser = pbs_request_parser(arena, &request, false);
    struct pbs_resources shape = { 0 };
    if (!directives_apply(script, &(struct directive_rules){ PBS_MARKER, .anywhere = true }, &parser, err) ||
        !pbs_shape_read(&(struct cluster_cache){ arena, .offline = true }, &request.job.qsub.resources,
                        &shape, err) ||
        !pbs_resolve_dependency(arena, &request.job, err))
        return false;
    vector_each (warning, &parser.warnings)
        arena_push(arena, &sbatch->warnings, *warning);
    vector_each (warning, &request.job.warnings)
        arena_push(arena, &sbatch->warnings, *warning);
    if (request.job.qsub.shell || request.job.wait || request.umask.set || request.interactive ||
        request.arguments)
        arena_push(arena, &sbatch->warnings,
                   "#PBS -S, -I, -F, -W block and -W umask have no effect with sbatch; submit with qsub");
    struct words words = { arena };
    add_resources(&words, &shape, &sbatch->warnings);
    add_settings(&words, &request.job);
    struct batch_request *target = sbatch->target;
    target->job.level = (struct option_level){ 0 };
    copy_values(arena, &request.job, &target->job);
    return options_parse(sbatch, &words.list, err) || error_wrap(err, "%s: " PBS_MARKER, script->name);
}
