#include "node/shepherd/variables.h"

#include "base/duration.h"
#include "base/size.h"

/* When Slurm expects a job with no time limit to end. */
#define YEAR_S (INT64_C(365) * 24 * 60 * 60)

static void set_if_asked(struct environment *environment, const char *name, uint32_t count)
{
    if (count)
        environment_set_number(environment, name, count);
}

static void set_both(struct environment *environment, const char *name, const char *old_name,
                     const char *value)
{
    environment_set(environment, name, value);
    environment_set(environment, old_name, value);
}

static struct short_text decimal(uint64_t number)
{
    return short_text_printf("%" PRIu64, number);
}

static void add_identity(struct environment *environment, const struct variable_facts *facts)
{
    const struct job *job = &facts->launch->job;
    const struct job_spec *spec = job->spec;
    set_both(environment, "SLURM_JOB_ID", "SLURM_JOBID", decimal(job->id).text);
    environment_set(environment, "SLURM_JOB_NAME", spec->name);
    environment_set(environment, "SLURM_JOB_USER", facts->user);
    environment_set_number(environment, "SLURM_JOB_UID", spec->uid);
    environment_set_number(environment, "SLURM_JOB_GID", spec->gid);
    environment_set(environment, "SLURM_JOB_PARTITION", job_partition(job));
    environment_set(environment, "SLURM_JOB_ACCOUNT", spec->account);
    environment_set(environment, "SLURM_JOB_QOS", spec->qos);
    environment_set(environment, "SLURM_CLUSTER_NAME", facts->cluster->cluster_name);
    environment_set(environment, "SLURM_SUBMIT_DIR", spec->submit_dir);
    environment_set(environment, "SLURM_SUBMIT_HOST", spec->submit_host);
    if (job->attempt > 1)
        environment_set_number(environment, "SLURM_RESTART_COUNT", job->attempt - 1);
    if (spec->open_mode != OPEN_DEFAULT)
        environment_set(environment, "SLURM_OPEN_MODE", spec->open_mode == OPEN_APPEND ? "a" : "t");

    int64_t start_s = job->run->start_ms / 1000;
    environment_set_number(environment, "SLURM_JOB_START_TIME", start_s);
    environment_set_number(environment, "SLURM_JOB_END_TIME",
                           start_s + (job->time_limit_s < DURATION_UNLIMITED ? job->time_limit_s : YEAR_S));
}

static void add_array(struct environment *environment, const struct launch *launch)
{
    environment_set_number(environment, "SLURM_ARRAY_JOB_ID", launch->job.array_id);
    environment_set_number(environment, "SLURM_ARRAY_TASK_ID", launch->job.task.value);
    environment_set_number(environment, "SLURM_ARRAY_TASK_COUNT", launch->array.count);
    environment_set_number(environment, "SLURM_ARRAY_TASK_MIN", launch->array.first);
    environment_set_number(environment, "SLURM_ARRAY_TASK_MAX", launch->array.last);
    environment_set_number(environment, "SLURM_ARRAY_TASK_STEP", MAX(launch->array.step, 1));
}

/* One count for each node, with repeats folded: "2(x3),1". */
static void set_counts(struct environment *environment, const char *name, const u32_vector *counts)
{
    AUTO_BUFFER struct buffer text = { 0 };
    for (size_t first = 0, end = 0; first < counts->count; first = end) {
        while (end < counts->count && counts->items[end] == counts->items[first])
            end++;
        buffer_separate(&text, ",");
        buffer_printf(&text, "%u", counts->items[first]);
        if (end - first > 1)
            buffer_printf(&text, "(x%zu)", end - first);
    }
    environment_set(environment, name, buffer_text(&text));
}

static void add_allocation(struct environment *environment, const struct job *job)
{
    AUTO_BUFFER struct buffer nodes = { 0 };
    job_format_nodes(job, &nodes);
    set_both(environment, "SLURM_JOB_NODELIST", "SLURM_NODELIST", buffer_text(&nodes));
    set_both(environment, "SLURM_JOB_NUM_NODES", "SLURM_NNODES", decimal(job->run->shares.count).text);

    u32_vector cpus = { 0 }, tasks = { 0 };
    vector_each (share, &job->run->shares) {
        arena_push(environment->arena, &cpus, share->cpus);
        arena_push(environment->arena, &tasks, share->tasks);
    }
    set_counts(environment, "SLURM_JOB_CPUS_PER_NODE", &cpus);
    set_counts(environment, "SLURM_TASKS_PER_NODE", &tasks);
}

static void add_gpu_request(struct environment *environment, const char *name, const char *type,
                            uint32_t count)
{
    if (count && type)
        environment_set(environment, name, arena_printf(environment->arena, "%s:%u", type, count));
    else
        set_if_asked(environment, name, count);
}

/* Launchers take these as the user's wishes, so what was not asked for stays unset. */
static void add_request(struct environment *environment, const struct job *job)
{
    const struct resources *asked = &job->spec->resources;
    if (asked->tasks || asked->tasks_per_node || asked->tasks_per_gpu)
        set_both(environment, "SLURM_NTASKS", "SLURM_NPROCS", decimal(job_task_count(job)).text);
    set_if_asked(environment, "SLURM_NTASKS_PER_NODE", asked->tasks_per_node);
    set_if_asked(environment, "SLURM_NTASKS_PER_GPU", asked->tasks_per_gpu);
    set_if_asked(environment, "SLURM_CPUS_PER_TASK", asked->cpus_per_task);
    set_if_asked(environment, "SLURM_CPUS_PER_GPU", asked->cpus_per_gpu);
    set_if_asked(environment, "SLURM_THREADS_PER_CORE", asked->min_threads_per_core);
    set_if_asked(environment, "SLURM_OVERCOMMIT", asked->overcommit);
    add_gpu_request(environment, "SLURM_GPUS", asked->gpu_type, asked->gpus);
    add_gpu_request(environment, "SLURM_GPUS_PER_NODE", asked->gpu_type, asked->gpus_per_node);
    add_gpu_request(environment, "SLURM_GPUS_PER_TASK", asked->gpu_type, asked->gpus_per_task);
    if (asked->licenses.count) {
        AUTO_BUFFER struct buffer licenses = { 0 };
        gres_format(&asked->licenses, &licenses);
        environment_set(environment, "SLURM_JOB_LICENSES", buffer_text(&licenses));
    }
}

static void add_memory(struct environment *environment, struct memory_request memory,
                       const struct share *share)
{
    static const char *const names[] = {
        [MEMORY_PER_NODE] = "SLURM_MEM_PER_NODE",
        [MEMORY_PER_CPU] = "SLURM_MEM_PER_CPU",
        [MEMORY_PER_GPU] = "SLURM_MEM_PER_GPU",
    };
    if (memory.basis == MEMORY_WHOLE_NODE)
        memory = (struct memory_request){ MEMORY_PER_NODE, share->memory_bytes };
    for (size_t basis = MEMORY_PER_NODE; basis < COUNT_OF(names); basis++) {
        if (basis == memory.basis)
            environment_set_number(environment, names[basis], number_divide_up(memory.bytes, MIB));
        else
            environment_unset(environment, names[basis]);
    }
}

static void add_node(struct environment *environment, const struct share *share, uint32_t script_pid)
{
    environment_set(environment, "SLURMD_NODENAME", share->node);
    environment_set(environment, "SLURM_TOPOLOGY_ADDR", share->node);
    environment_put(environment, "SLURM_TOPOLOGY_ADDR_PATTERN=node");
    environment_set_number(environment, "SLURM_CPUS_ON_NODE", share->cpus);
    if (share->gpus.count) {
        environment_set_number(environment, "SLURM_GPUS_ON_NODE", share->gpus.count);
        environment_set(environment, "SLURM_JOB_GPUS", variables_gpu_list(environment->arena, share));
    }
    /* The script counts as a step's only task. */
    environment_set_number(environment, "SLURM_TASK_PID", script_pid);
    environment_put(environment, "SLURM_NODEID=0");
    environment_put(environment, "SLURM_PROCID=0");
    environment_put(environment, "SLURM_LOCALID=0");
    environment_put(environment, "SLURM_GTIDS=0");
    if (!environment_get(environment, "SLURM_PRIO_PROCESS"))
        environment_put(environment, "SLURM_PRIO_PROCESS=0");
}

void variables_add_slurm(struct environment *environment, const struct variable_facts *facts)
{
    const struct job *job = &facts->launch->job;
    const struct share *share = &job->run->shares.items[facts->launch->share];
    add_identity(environment, facts);
    if (job->array_id)
        add_array(environment, facts->launch);
    add_allocation(environment, job);
    add_request(environment, job);
    add_memory(environment, job->memory, share);
    add_node(environment, share, facts->script_pid);
}
