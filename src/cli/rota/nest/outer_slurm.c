/* Handles an outer job of Slurm, or a job from rota's own sbatch or salloc. One step starts all of the
 * nest's nodes. */
#include "cli/rota/nest/outer_job.h"

#include "base/duration.h"
#include "base/hostlist.h"
#include "base/size.h"
#include "cli/rota/nest/child_processes.h"
#include "client/client.h"
#include "os/clock.h"

#include <string.h>
#include <unistd.h>

static const char *job_id(void)
{
    return getenv("SLURM_JOB_ID");
}

/* No variable says whether the job is Slurm's or rota's, because either may have inherited the other's
 * variables. rota's controller is therefore asked. */
static bool is_job_of_rota(const struct outer *outer, const char *nodes)
{
    struct error ignored;
    struct job_ref ref = { 0 };
    struct job_listing listing;
    AUTO_BUFFER struct buffer its_nodes = { 0 };
    AUTO_CLIENT struct client *client = getenv("ROTA_DIR") ? client_open_now(NULL, &ignored) : NULL;
    if (!client || !number_parse_u64(outer->job, &ref.id) ||
        !client_list_jobs(client, &(struct job_query){ .filter.jobs = { &ref, 1 } }, outer->arena, &listing,
                          &ignored))
        return false;
    vector_each (job, &listing.jobs) {
        if (job->id == ref.id && job->allocation)
            job_format_nodes(job, &its_nodes);
    }
    return text_equal(its_nodes.data, nodes);
}

static uint64_t bytes_in(const char *variable)
{
    uint64_t bytes;
    return size_parse(text_or(getenv(variable), ""), MIB, &bytes, &(struct error){ 0 }) ? bytes : 0;
}

/* Reads counts such as "4(x2),8". */
static bool read_counts(struct arena *arena, const char *text, u32_vector *counts)
{
    string_vector items = text_split(arena, text, ",");
    vector_each (item, &items) {
        const char *at = *item;
        uint64_t count, repeats = 1;
        if (!number_scan(&at, UINT32_MAX, &count) || !count)
            return false;
        const char *more = text_after(at, "(x");
        if (*at && !(more && number_scan(&more, HOSTLIST_MAX_NAMES, &repeats) && text_equal(more, ")")))
            return false;
        while (repeats--)
            arena_push(arena, counts, (uint32_t)count);
    }
    return true;
}

static bool read_grants(struct outer *outer, struct error *err)
{
    const char *list = text_or(getenv("SLURM_JOB_NODELIST"), "");
    string_vector nodes = { 0 };
    u32_vector cpus = { 0 };
    if (!hostlist_expand(outer->arena, list, &nodes, err))
        return false;
    if (!read_counts(outer->arena, getenv("SLURM_JOB_CPUS_PER_NODE"), &cpus) || cpus.count != nodes.count)
        return error_set(err, ERR_SYNTAX, "SLURM_JOB_CPUS_PER_NODE does not match SLURM_JOB_NODELIST");
    uint64_t per_node = bytes_in("SLURM_MEM_PER_NODE"), per_cpu = bytes_in("SLURM_MEM_PER_CPU");
    outer->memory_per_gpu_bytes = bytes_in("SLURM_MEM_PER_GPU");
    for (size_t i = 0; i < nodes.count; i++)
        arena_push(
            outer->arena, &outer->grants,
            (struct grant){ nodes.items[i], cpus.items[i], per_node ? per_node : per_cpu * cpus.items[i] });
    outer->is_rota = is_job_of_rota(outer, list);
    return true;
}

static bool ask_limits(struct outer *outer)
{
    const char *squeue = outer_program(outer, "squeue");
    const char *answer =
        squeue ? children_ask(outer->arena, WORDS(squeue, "-h", "-j", outer->job, "-o", "%A %L %l")) : NULL;
    /* The id of an array's last task also names the whole array, so squeue may list several jobs. */
    string_vector lines = text_split(outer->arena, answer, "\n");
    vector_each (line, &lines) {
        string_vector words = text_split(outer->arena, *line, " ");
        int64_t left_s;
        if (words.count != 3 || !text_equal(words.items[0], outer->job) ||
            !duration_parse(words.items[1], &left_s, &(struct error){ 0 }) ||
            !duration_parse(words.items[2], &outer->limit_s, &(struct error){ 0 }))
            continue;
        if (left_s < DURATION_UNLIMITED)
            outer->end_s = maybe_of(clock_wall_ms() / 1000 + left_s);
        return true;
    }
    return false;
}

string_vector outer_srun_words(const struct outer *outer, const char *srun, const char *job, size_t count)
{
    struct arena *arena = outer->arena;
    string_vector words =
        WORDS(srun, "--job-name=rota-nest", "--overlap", "--ntasks-per-node=1", "--cpu-bind=none",
              "--mpi=none", "--export=ALL", "--kill-on-bad-exit=0", "--wait=0", "--input=all");
    arena_push(arena, &words, arena_printf(arena, "--jobid=%s", job));
    arena_push(arena, &words, arena_printf(arena, "--nodes=%zu", count));
    arena_push(arena, &words, arena_printf(arena, "--ntasks=%zu", count));
    return words;
}

/* Slurm's steps inherit --gpus-per-task, so a node's one task would get only one task's GPUs. */
static void ask_for_all_gpus(const struct outer *outer, string_vector *words)
{
    const char *per_task = text_or(getenv("SLURM_GPUS_PER_TASK"), ""), *colon = strrchr(per_task, ':');
    uint32_t gpus, tasks;
    if (outer->is_rota || !number_parse_u32(colon ? colon + 1 : per_task, &gpus))
        return;
    if (!number_parse_u32(text_or(getenv("SLURM_NTASKS"), ""), &tasks))
        tasks = (uint32_t)outer->grants.count;
    arena_push(outer->arena, words, arena_printf(outer->arena, "--gpus=%" PRIu64, (uint64_t)gpus * tasks));
}

static bool plan(const struct outer *outer, const struct node_options *options, node_launch_vector *launches,
                 struct error *err)
{
    const char *srun = outer_program(outer, "srun");
    if (!srun)
        return error_set(err, ERR_SYSTEM, "Slurm's own srun is not on PATH; add its folder");
    string_vector words = outer_srun_words(outer, srun, outer->job, outer->grants.count);
    ask_for_all_gpus(outer, &words);
    if (!outer->is_rota)
        arena_push(outer->arena, &words, "--no-kill"); /* The step must outlast a node that is given back. */
    arena_push(outer->arena, launches,
               outer_launch(outer, options, words, options->words, NOTICE_BY_END_OF_INPUT));
    return true;
}

/* Each row gives the start of a word of `scontrol show job`, and the start of the sbatch option for the rest
 * of that word. Releases of Slurm differ in how they name GPUs, so "gres/" is first changed to "gres:". */
static const struct {
    const char *shown, *option;
} request_parts[] = {
    { "Partition=", "--partition=" },
    { "Account=", "--account=" },
    { "QOS=", "--qos=" },
    { "Reservation=", "--reservation=" },
    { "WCKey=", "--wckey=" },
    { "TimeLimit=", "--time=" },
    { "NumNodes=", "--nodes=" },
    { "NumTasks=", "--ntasks=" },
    { "CPUs/Task=", "--cpus-per-task=" },
    { "MinMemoryCPU=", "--mem-per-cpu=" },
    { "MinMemoryNode=", "--mem=" },
    { "Features=", "--constraint=" },
    { "Licenses=", "--licenses=" },
    { "ExcNodeList=", "--exclude=" },
    { "TresPerNode=gres:", "--gres=" },
    { "TresPerJob=gres:gpu:", "--gpus=" },
    { "TresPerTask=gres:gpu:", "--gpus-per-task=" },
    { "MemPerTres=gres:gpu:", "--mem-per-gpu=" },
};

static void repeat_part(const struct outer *outer, const char *shown, string_vector *words)
{
    char *word = arena_strdup(outer->arena, shown);
    for (char *gres = strstr(word, "gres/"); gres; gres = strstr(gres + 1, "gres/")) {
        gres[strlen("gres")] = ':';
        char *count = strchr(gres, '=');
        if (count)
            *count = ':';
    }
    /* Slurm shows a request by the GPU as 0 by the node, which as an option would mean all of the memory. */
    if (outer->memory_per_gpu_bytes && text_after(word, "MinMemory"))
        return;
    if (text_equal(word, "OverSubscribe=NO"))
        arena_push(outer->arena, words, "--exclusive");
    for (size_t i = 0; i < COUNT_OF(request_parts); i++) {
        const char *value = text_after(word, request_parts[i].shown);
        if (value && *value && *value != '*' && !text_list_has("(null),N/A", value))
            arena_push(outer->arena, words,
                       arena_printf(outer->arena, "%s%s", request_parts[i].option, value));
    }
}

static string_vector next_request(const struct outer *outer, const char *output_path)
{
    struct arena *arena = outer->arena;
    const char *scontrol = outer_program(outer, "scontrol"), *sbatch = outer_program(outer, "sbatch");
    const char *answer =
        scontrol && sbatch ? children_ask(arena, WORDS(scontrol, "-o", "show", "job", outer->job)) : NULL;
    string_vector lines = text_split(arena, answer, "\n"), words = { 0 };
    vector_each (line, &lines) {
        if (!text_after(*line, arena_printf(arena, "JobId=%s ", outer->job)))
            continue;
        arena_push(arena, &words, sbatch);
        /* The name may have spaces, so it cannot be read as one word. */
        const char *name = strstr(*line, " JobName="), *rest = name ? strstr(name, " UserId=") : NULL;
        if (rest) {
            name += strlen(" JobName=");
            arena_push(arena, &words, arena_printf(arena, "--job-name=%.*s", (int)(rest - name), name));
        }
        string_vector shown = text_split(arena, text_or(rest, *line), " ");
        vector_each (word, &shown)
            repeat_part(outer, *word, &words);
        arena_push(arena, &words, arena_printf(arena, "--dependency=afterany:%s", outer->job));
        arena_push(arena, &words, arena_printf(arena, "--output=%s", output_path));
        arena_push(arena, &words, "--open-mode=append");
    }
    return words;
}

/* scontrol leaves scripts in its working folder. */
static bool shrink(const struct outer *outer, const char *kept, const char *dir)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *scontrol = outer_program(outer, "scontrol");
    bool has_shrunk = scontrol && children_ask(&arena, WORDS("env", "-C", dir, scontrol, "update",
                                                             arena_printf(&arena, "JobId=%s", outer->job),
                                                             arena_printf(&arena, "NodeList=%s", kept)));
    unlink(arena_printf(&arena, "%s/slurm_job_%s_resize.sh", dir, outer->job));
    unlink(arena_printf(&arena, "%s/slurm_job_%s_resize.csh", dir, outer->job));
    return has_shrunk;
}

const struct outer_kind outer_slurm = {
    "Slurm", job_id, read_grants, ask_limits, plan, next_request, shrink
};
