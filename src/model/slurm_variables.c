#include "model/slurm_variables.h"

#include "base/duration.h"
#include "base/hostlist.h"
#include "base/size.h"
#include "model/step_layout.h"

/* Slurm expects a job with no time limit to end after a year. */
#define YEAR_S (INT64_C(365) * 24 * 60 * 60)

static void set_if_asked(struct variables *variables, const char *name, uint32_t count)
{
    if (count)
        variables_set_number(variables, name, count);
}

static void set_both(struct variables *variables, const char *name, const char *old_name, const char *value)
{
    variables_set(variables, name, value);
    variables_set(variables, old_name, value);
}

static struct short_text decimal(uint64_t number)
{
    return short_text_printf("%" PRIu64, number);
}

static void add_identity(struct variables *variables, const struct job_description *description)
{
    const struct job *job = description->job;
    const struct job_spec *spec = job->spec;
    set_both(variables, "SLURM_JOB_ID", "SLURM_JOBID", decimal(job->id).text);
    variables_set(variables, "SLURM_JOB_NAME", spec->name);
    variables_set(variables, "SLURM_JOB_USER", description->user);
    variables_set_number(variables, "SLURM_JOB_UID", spec->uid);
    variables_set_number(variables, "SLURM_JOB_GID", spec->gid);
    variables_set(variables, "SLURM_JOB_PARTITION", job_partition(job));
    variables_set(variables, "SLURM_JOB_ACCOUNT", spec->account);
    variables_set(variables, "SLURM_JOB_QOS", spec->qos);
    variables_set(variables, "SLURM_CLUSTER_NAME", description->cluster_name);
    variables_set(variables, "SLURM_SUBMIT_DIR", spec->submit_dir);
    variables_set(variables, "SLURM_SUBMIT_HOST", spec->submit_host);
    if (job->attempt > 1)
        variables_set_number(variables, "SLURM_RESTART_COUNT", job->attempt - 1);
    if (spec->open_mode != OPEN_DEFAULT)
        variables_set(variables, "SLURM_OPEN_MODE", spec->open_mode == OPEN_APPEND ? "a" : "t");

    int64_t start_s = job->allocation->start_ms / 1000;
    variables_set_number(variables, "SLURM_JOB_START_TIME", start_s);
    int64_t end_s = start_s + (job->time_limit_s < DURATION_UNLIMITED ? job->time_limit_s : YEAR_S);
    variables_set_number(variables, "SLURM_JOB_END_TIME",
                         MIN(end_s, maybe_or(job->allocation->nodes_end_ms, INT64_MAX) / 1000));
}

static void add_array(struct variables *variables, const struct job *job, struct array_bounds array)
{
    variables_set_number(variables, "SLURM_ARRAY_JOB_ID", job->array_id);
    variables_set_number(variables, "SLURM_ARRAY_TASK_ID", job->task.value);
    variables_set_number(variables, "SLURM_ARRAY_TASK_COUNT", array.count);
    variables_set_number(variables, "SLURM_ARRAY_TASK_MIN", array.first);
    variables_set_number(variables, "SLURM_ARRAY_TASK_MAX", array.last);
    variables_set_number(variables, "SLURM_ARRAY_TASK_STEP", MAX(array.step, 1));
}

/* Sets a list with one count for each node, in which repeats are folded, as in "2(x3),1". */
static void set_counts(struct variables *variables, const char *name, const u32_vector *counts)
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
    variables_set(variables, name, buffer_text(&text));
}

static const struct job *without_leaving_nodes(struct arena *arena, const struct job *job)
{
    struct allocation *allocation = arena_copy(arena, job->allocation, sizeof *allocation);
    allocation->node_allocs.count = allocation->node_allocs.capacity = 0;
    vector_each (alloc, &job->allocation->node_allocs) {
        if (!alloc->leaving)
            arena_push(arena, &allocation->node_allocs, *alloc);
    }
    struct job *staying = arena_copy(arena, job, sizeof *job);
    staying->allocation = allocation;
    staying->node_count = (uint32_t)allocation->node_allocs.count;
    return staying;
}

static void add_allocation(struct variables *variables, const struct job *job)
{
    AUTO_BUFFER struct buffer nodes = { 0 };
    job_format_nodes(job, &nodes);
    set_both(variables, "SLURM_JOB_NODELIST", "SLURM_NODELIST", buffer_text(&nodes));
    set_both(variables, "SLURM_JOB_NUM_NODES", "SLURM_NNODES",
             decimal(job->allocation->node_allocs.count).text);

    u32_vector cpus = { 0 }, tasks = { 0 };
    vector_each (alloc, &job->allocation->node_allocs) {
        arena_push(variables->arena, &cpus, alloc->cpus);
        arena_push(variables->arena, &tasks, alloc->tasks);
    }
    set_counts(variables, "SLURM_JOB_CPUS_PER_NODE", &cpus);
    set_counts(variables, "SLURM_TASKS_PER_NODE", &tasks);
}

static void add_gpu_request(struct variables *variables, const char *name, const char *type, uint32_t count)
{
    if (count && type)
        variables_set(variables, name, arena_printf(variables->arena, "%s:%u", type, count));
    else
        set_if_asked(variables, name, count);
}

/* Launchers read these variables as what the user asked for, so a variable stays unset if the user did not
 * ask. */
static void add_request(struct variables *variables, const struct job *job)
{
    const struct resources *asked = &job->spec->resources;
    if (asked->tasks || asked->tasks_per_node || asked->tasks_per_gpu ||
        (asked->gpus && asked->gpus_per_task))
        set_both(variables, "SLURM_NTASKS", "SLURM_NPROCS", decimal(job_task_count(job)).text);
    set_if_asked(variables, "SLURM_NTASKS_PER_NODE", asked->tasks_per_node);
    set_if_asked(variables, "SLURM_NTASKS_PER_GPU", asked->tasks_per_gpu);
    set_if_asked(variables, "SLURM_CPUS_PER_TASK", asked->cpus_per_task);
    set_if_asked(variables, "SLURM_CPUS_PER_GPU", asked->cpus_per_gpu);
    set_if_asked(variables, "SLURM_THREADS_PER_CORE", asked->min_threads_per_core);
    set_if_asked(variables, "SLURM_OVERCOMMIT", asked->overcommit);
    add_gpu_request(variables, "SLURM_GPUS", asked->gpu_type, asked->gpus);
    add_gpu_request(variables, "SLURM_GPUS_PER_NODE", asked->gpu_type, asked->gpus_per_node);
    add_gpu_request(variables, "SLURM_GPUS_PER_TASK", asked->gpu_type, asked->gpus_per_task);
    if (asked->licenses.count) {
        AUTO_BUFFER struct buffer licenses = { 0 };
        gres_format(&asked->licenses, &licenses);
        variables_set(variables, "SLURM_JOB_LICENSES", buffer_text(&licenses));
    }
}

static void add_memory(struct variables *variables, struct memory_request memory,
                       const struct node_alloc *alloc)
{
    static const char *const names[] = {
        [MEMORY_PER_NODE] = "SLURM_MEM_PER_NODE",
        [MEMORY_PER_CPU] = "SLURM_MEM_PER_CPU",
        [MEMORY_PER_GPU] = "SLURM_MEM_PER_GPU",
    };
    if (memory.basis == MEMORY_WHOLE_NODE)
        memory = (struct memory_request){ MEMORY_PER_NODE, alloc->memory_bytes };
    for (size_t basis = MEMORY_PER_NODE; basis < COUNT_OF(names); basis++) {
        if (basis == memory.basis)
            variables_set_number(variables, names[basis], number_divide_up(memory.bytes, MIB));
        else
            variables_unset(variables, names[basis]);
    }
}

void slurm_variables_add_job(struct variables *variables, const struct job_description *description)
{
    const struct job *job = without_leaving_nodes(variables->arena, description->job);
    add_identity(variables, description);
    if (job->array_id)
        add_array(variables, job, description->array);
    add_allocation(variables, job);
    add_request(variables, job);
    add_memory(variables, job->memory, &job->allocation->node_allocs.items[0]);
}

static const char *number_list(struct arena *arena, const u32_vector *numbers)
{
    string_vector words = { 0 };
    vector_each (number, numbers)
        arena_push(arena, &words, arena_printf(arena, "%u", *number));
    return text_join(arena, &words, ",");
}

const char *node_alloc_gpu_list(struct arena *arena, const struct node_alloc *alloc)
{
    return number_list(arena, &alloc->gpus);
}

static void add_place(struct variables *variables, const struct node_alloc *alloc, const char *gpus_name,
                      const struct task_description *task)
{
    variables_set(variables, "SLURMD_NODENAME", alloc->node);
    variables_set(variables, "SLURM_TOPOLOGY_ADDR", alloc->node);
    variables_put(variables, "SLURM_TOPOLOGY_ADDR_PATTERN=node");
    variables_set_number(variables, "SLURM_CPUS_ON_NODE", alloc->cpus);
    if (gres_count(&alloc->gres, "shard", NULL))
        variables_set_number(variables, "SLURM_SHARDS_ON_NODE", gres_count(&alloc->gres, "shard", NULL));
    if (alloc->gpus.count) {
        variables_set_number(variables, "SLURM_GPUS_ON_NODE", alloc->gpus.count);
        variables_set(variables, gpus_name, node_alloc_gpu_list(variables->arena, alloc));
    }
    variables_set_number(variables, "SLURM_TASK_PID", task->pid);
    variables_set_number(variables, "SLURM_NODEID", task->node);
    variables_set_number(variables, "SLURM_PROCID", task->ranks.items[task->local_id]);
    variables_set_number(variables, "SLURM_LOCALID", task->local_id);
    variables_set(variables, "SLURM_GTIDS", number_list(variables->arena, &task->ranks));
    if (!variables_get(variables, "SLURM_PRIO_PROCESS"))
        variables_put(variables, "SLURM_PRIO_PROCESS=0");
}

/* The script counts as a step's only task. */
void slurm_variables_add_script(struct variables *variables, const struct node_alloc *alloc, uint32_t pid)
{
    add_place(variables, alloc, "SLURM_JOB_GPUS",
              &(struct task_description){ .ranks = { (uint32_t[]){ 0 }, 1, 0 }, .pid = pid });
}

static const char *distribution_name(enum distribution distribution)
{
    switch (distribution) {
    case DISTRIBUTION_CYCLIC:
        return "cyclic";
    case DISTRIBUTION_PLANE:
        return "plane";
    case DISTRIBUTION_ARBITRARY:
        return "arbitrary";
    case DISTRIBUTION_BLOCK:
        break;
    }
    return NULL;
}

static void add_step(struct variables *variables, const struct job_step *step)
{
    string_vector names = { 0 };
    u32_vector tasks = { 0 };
    vector_each (alloc, &step->node_allocs) {
        arena_push(variables->arena, &names, alloc->node);
        arena_push(variables->arena, &tasks, alloc->tasks);
    }
    AUTO_BUFFER struct buffer nodes = { 0 };
    hostlist_fold(&names, &nodes);
    struct short_text task_count = decimal(step_task_count(step));
    set_both(variables, "SLURM_STEP_ID", "SLURM_STEPID", decimal(step->id).text);
    variables_set(variables, "SLURM_STEP_NODELIST", buffer_text(&nodes));
    set_both(variables, "SLURM_STEP_NUM_NODES", "SLURM_NNODES", decimal(names.count).text);
    variables_set(variables, "SLURM_STEP_NUM_TASKS", task_count.text);
    set_both(variables, "SLURM_NTASKS", "SLURM_NPROCS", task_count.text);
    set_counts(variables, "SLURM_STEP_TASKS_PER_NODE", &tasks);
    set_counts(variables, "SLURM_TASKS_PER_NODE", &tasks);
    set_if_asked(variables, "SLURM_CPUS_PER_TASK", step->cpus_per_task);
    variables_set(variables, "SLURM_DISTRIBUTION", distribution_name(step->distribution));
    if (step->distribution == DISTRIBUTION_PLANE)
        variables_set_number(variables, "SLURM_DIST_PLANESIZE", step->plane_size);
}

void slurm_variables_add_task(struct variables *variables, const struct task_description *task)
{
    add_step(variables, task->step);
    /* A task without GPUs must not inherit these from the batch script or from an enclosing step. */
    variables_unset(variables, "SLURM_GPUS_ON_NODE");
    variables_unset(variables, "SLURM_STEP_GPUS");
    add_place(variables, &task->step->node_allocs.items[task->node], "SLURM_STEP_GPUS", task);
}
