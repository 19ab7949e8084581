/* This file sets the variables of Grid Engine and PBS that only the node can know. qsub itself sets the
 * variables that describe the submitter. */
#include "node/exec/environment.h"

#include "base/duration.h"
#include "model/output_path.h"
#include "model/qsub_slots.h"

static void set_task_number(struct variables *environment, const char *name, const struct job *job,
                            uint64_t number)
{
    if (job->array_id)
        variables_set_number(environment, name, number);
    else
        variables_set(environment, name, "undefined");
}

static void set_stream(struct variables *environment, const char *name, enum stream stream,
                       const struct environment_facts *facts)
{
    const struct job *job = &facts->launch->job;
    struct path_facts path = { .user = facts->user, .node = job->allocation->node_allocs.items[0].node };
    variables_set(environment, name,
                  output_path_expand(environment->arena, output_path_pattern(job, stream),
                                     job->spec->work_dir, job, &path));
}

static void add_grid_engine(struct variables *environment, const struct environment_facts *facts)
{
    const struct job *job = &facts->launch->job;
    const struct qsub_spec *qsub = job->spec->qsub;
    variables_set_number(environment, "JOB_ID", job_family(job));
    variables_set(environment, "JOB_NAME", job->spec->name);
    variables_set(environment, "REQUEST", job->spec->name);
    variables_set(environment, "REQNAME", job->spec->name);
    variables_set(environment, "JOB_SCRIPT", facts->script_path);
    variables_set(environment, "QUEUE", job_partition(job));
    variables_set(environment, "HOSTNAME", facts->host_name);
    variables_set_number(environment, "NSLOTS", qsub_slot_count(job));
    variables_set_number(environment, "NHOSTS", job->allocation->node_allocs.count);
    variables_set_number(environment, "NQUEUES", job->allocation->node_allocs.count);
    variables_set_number(environment, "RESTARTED", job->attempt > 1);
    set_task_number(environment, "SGE_TASK_ID", job, (uint64_t)job->task.value);
    set_task_number(environment, "SGE_TASK_FIRST", job, qsub->first_task);
    set_task_number(environment, "SGE_TASK_LAST", job, qsub->last_task);
    set_task_number(environment, "SGE_TASK_STEPSIZE", job, qsub->task_step);
    set_stream(environment, "SGE_STDIN_PATH", STREAM_IN, facts);
    set_stream(environment, "SGE_STDOUT_PATH", STREAM_OUT, facts);
    set_stream(environment, "SGE_STDERR_PATH", STREAM_ERR, facts);
    variables_set(environment, "SGE_CWD_PATH", job->spec->work_dir);
    variables_set(environment, "SGE_ACCOUNT", text_or(qsub->account, "sge"));
    variables_set(environment, "SGE_CLUSTER_NAME", facts->cluster->cluster_name);
    variables_put(environment, "SGE_CELL=default");
    variables_set(environment, "SGE_ARCH", qsub_architecture(facts->machine).text);
    variables_set(environment, "ARC", qsub_architecture(facts->machine).text);
    variables_set(environment, "SGE_BINARY_PATH", facts->commands_folder);
    variables_set(environment, "TMP", facts->scratch_folder);
    variables_set(environment, "PE", qsub->parallel_environment);
    variables_set(environment, "PE_HOSTFILE", facts->host_file);
}

static void add_pbs(struct variables *environment, const struct environment_facts *facts)
{
    const struct job *job = &facts->launch->job;
    const struct qsub_spec *qsub = job->spec->qsub;
    const struct node_alloc *alloc = &job->allocation->node_allocs.items[0];
    struct arena *arena = environment->arena;
    const char *server = text_or(qsub->server, ""), *index = "";
    if (job->array_id) {
        index = arena_printf(arena, "[%" PRId64 "]", job->task.value);
        variables_set(environment, "PBS_ARRAY_ID",
                      arena_printf(arena, "%" PRIu64 "[].%s", job->array_id, server));
        variables_set_number(environment, "PBS_ARRAY_INDEX", job->task.value);
        variables_set_number(environment, "PBS_ARRAYID", job->task.value);
    }
    variables_set(environment, "PBS_JOBID",
                  arena_printf(arena, "%" PRIu64 "%s.%s", job_family(job), index, server));
    variables_set(environment, "PBS_JOBNAME", job->spec->name);
    variables_set(environment, "PBS_JOBDIR", job->spec->work_dir);
    variables_set(environment, "PBS_QUEUE", job_partition(job));
    variables_set(environment, "PBS_O_QUEUE", job_partition(job));
    variables_set(environment, "PBS_SERVER", server);
    variables_set(environment, "PBS_ACCOUNT", qsub->account);
    variables_set(environment, "PBS_NODEFILE", facts->host_file);
    variables_set(environment, "PBS_ENVIRONMENT",
                  job->spec->kind == JOB_BATCH ? "PBS_BATCH" : "PBS_INTERACTIVE");
    variables_put(environment, "PBS_NODENUM=0");
    variables_put(environment, "PBS_VNODENUM=0");
    variables_put(environment, "PBS_TASKNUM=1");
    variables_set_number(environment, "PBS_NUM_NODES", job->allocation->node_allocs.count);
    variables_set_number(environment, "PBS_NUM_PPN", qsub_alloc_slots(job, alloc));
    variables_set_number(environment, "PBS_NP", qsub_slot_count(job));
    variables_set_number(environment, "NCPUS", MAX(job->spec->resources.cpus_per_task, 1));
    if (job->time_limit_s < DURATION_UNLIMITED)
        variables_set_number(environment, "PBS_WALLTIME", job->time_limit_s);
}

/* mpirun finds its slots in Slurm's variables. The usual values would count a chunk of several ranks as one
 * slot, and a job on one host has none of those variables. So this function sets the few variables that
 * launchers read. */
static void add_rank_counts(struct variables *environment, const struct job *job)
{
    const struct qsub_spec *qsub = job->spec->qsub;
    uint64_t ranks = qsub->parallel_environment ? job->spec->resources.cpus_per_task : qsub->ranks_per_task;
    if (ranks <= 1)
        return;
    AUTO_BUFFER struct buffer counts = { 0 }, nodes = { 0 };
    vector_each (alloc, &job->allocation->node_allocs) {
        buffer_separate(&counts, ",");
        buffer_printf(&counts, "%" PRIu64, MAX(alloc->tasks, 1) * ranks);
    }
    job_format_nodes(job, &nodes);
    variables_set_number(environment, "SLURM_JOBID", job->id);
    variables_set_number(environment, "SLURM_NNODES", job->allocation->node_allocs.count);
    variables_set(environment, "SLURM_NODELIST", buffer_text(&nodes));
    variables_set(environment, "SLURM_TASKS_PER_NODE", buffer_text(&counts));
}

void environment_add_qsub(struct variables *environment, const struct environment_facts *facts)
{
    variables_set(environment, "TMPDIR", facts->scratch_folder);
    add_rank_counts(environment, &facts->launch->job);
    if (qsub_dialect(facts->launch->job.spec->qsub) == DIALECT_PBS)
        add_pbs(environment, facts);
    else
        add_grid_engine(environment, facts);
}
