#include "cli/slurm/interactive/srun_plan.h"

#include "base/duration.h"
#include "base/hostlist.h"
#include "base/map.h"
#include "base/text.h"
#include "cli/common/context.h"
#include "cli/slurm/interactive/step_size.h"
#include "cli/slurm/job_ids.h"
#include "cli/slurm/submit/job_context.h"
#include "model/command_line.h"
#include "model/container_spec.h"
#include "model/gpu_request.h"
#include "model/limits.h"
#include "model/variables.h"
#include "os/spawn.h"
#include "os/text_file.h"

#include <string.h>

/* These programs are the daemons of MPI's own launchers. Older releases of the launchers start them without
 * --external-launcher. */
#define LAUNCHER_DAEMONS "orted,prted,hydra_pmi_proxy,hydra_bstrap_proxy,pmi_proxy,smpd"

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool read_programs(struct arena *arena, const string_vector *words, struct srun_plan *plan,
                          struct error *err)
{
    const char *path = words->items[0];
    AUTO_BUFFER struct buffer text = { 0 };
    if (!text_file_read(path, LIMIT_SPEC_BYTES, &text, err))
        return error_wrap(err, "--multi-prog");
    if (!multi_prog_parse(arena, buffer_text(&text),
                          &(string_vector){ words->items + 1, words->count - 1, 0 }, &plan->programs, err))
        return error_wrap(err, "%s", path);
    return true;
}

/* As in Slurm, a host file in the environment is itself a request for an arbitrary distribution. */
static bool read_task_hosts(struct arena *arena, const struct srun_request *typed, struct srun_plan *plan,
                            struct error *err)
{
    struct job_request *request = &plan->request.shared.job;
    const char *named = request->submission.spec.resources.nodelist;
    const char *file =
        named ? (strchr(named, '/') ? named : NULL) : text_or(request->node_file, variable("SLURM_HOSTFILE"));
    bool implied = file && !named && !request->node_file && !typed->shared.job.distribution.name;
    if (!implied && request->distribution.nodes != DISTRIBUTION_ARBITRARY)
        return true;
    if (!named && !file) {
        request->distribution = (struct task_distribution){ 0 };
        return !typed->shared.job.distribution.name ||
               error_set(
                   err, ERR_INVALID,
                   "an arbitrary distribution needs a node for each task; give --nodelist or SLURM_HOSTFILE");
    }
    if (request->distribution.nodes != DISTRIBUTION_ARBITRARY)
        request->distribution = (struct task_distribution){ DISTRIBUTION_ARBITRARY };
    string_vector *hosts = &plan->task_hosts;
    if (!(file ? job_request_read_host_file(arena, file, hosts, err)
               : hostlist_expand(arena, named, hosts, err)))
        return false;
    uint32_t tasks = typed->shared.job.submission.spec.resources.tasks;
    if (tasks > hosts->count)
        return error_set(
            err, ERR_INVALID,
            "%u tasks need as many names in the host list, and it has %zu; repeat names, or ask for fewer",
            tasks, hosts->count);
    hosts->count = tasks ? tasks : hosts->count;
    return true;
}

/* A job has the same number of tasks on each node, so the job asks on every node for as many tasks as the
 * busiest host has. */
static void cover_task_hosts(struct arena *arena, const string_vector *hosts, struct resources *resources)
{
    string_vector sorted = { arena_copy(arena, hosts->items, hosts->count * sizeof *hosts->items),
                             hosts->count, 0 };
    hostlist_sort_unique(&sorted);
    struct map counts = { 0 };
    resources->tasks = resources->tasks_per_node = 0;
    vector_each (host, hosts) {
        uint32_t *count = map_get_text(&counts, *host);
        if (!count)
            map_put_text(&counts, *host, count = arena_new(arena, uint32_t));
        ++*count;
        resources->tasks_per_node = MAX(resources->tasks_per_node, *count);
    }
    map_free(&counts, NULL);
    resources->min_nodes = resources->max_nodes = (uint32_t)sorted.count;
    resources->nodelist = text_join(arena, &sorted, ",");
}

static void warn_of_job_options(struct arena *arena, const struct submission *typed, string_vector *warnings)
{
    const struct job_spec *spec = &typed->spec;
    const struct {
        bool given;
        const char *name;
    } options[] = {
        { spec->partition, "partition" },
        { spec->account, "account" },
        { spec->qos, "qos" },
        { spec->reservation, "reservation" },
        { spec->wckey, "wckey" },
        { spec->comment, "comment" },
        { spec->begin_ms.set, "begin" },
        { spec->deadline_ms.set, "deadline" },
        { spec->nice, "nice" },
        { spec->mail_events, "mail-type" },
        { spec->limit_warning.signal, "signal" },
        { spec->resources.constraint, "constraint" },
        { spec->resources.licenses.count, "licenses" },
        { spec->resources.gpu_memory_bytes, "gpu-mem" },
        { typed->hold, "hold" },
        { typed->dependency.conditions.count, "dependency" },
    };
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (options[i].given)
            arena_push(arena, warnings,
                       arena_printf(arena, "--%s has no effect: it is for jobs, and this is a step in one",
                                    options[i].name));
    }
}

static bool plan_step_in_job(struct arena *arena, const struct srun_request *typed, const char *own_job,
                             struct srun_plan *plan, struct error *err)
{
    struct srun_request *request = &plan->request;
    struct job_spec *spec = &request->shared.job.submission.spec;
    if (!job_ids_parse(arena, text_or(request->job_id, own_job), &plan->job, err) || plan->job.step.set)
        return error_set(err, ERR_INVALID,
                         "Invalid job id %.40s; give --jobid, or SLURM_JOB_ID, as 12 or 12_3",
                         text_or(request->job_id, own_job));
    struct job_request asked = typed->shared.job;
    asked.submission.spec.warnings = (string_vector){ 0 };
    if (!job_request_finish(arena, &asked, err) ||
        !gpu_request_check_step(&asked.submission.spec.resources, err))
        return false;
    vector_each (warning, &asked.submission.spec.warnings)
        arena_push(arena, &spec->warnings, *warning);
    warn_of_job_options(arena, &asked.submission, &spec->warnings);

    /* The environment describes the job that srun runs in. If --jobid names a different job, the step must
     * not inherit from the environment. */
    bool is_own_job = text_equal(text_or(request->job_id, own_job), own_job);
    struct resources *typed_resources = &asked.submission.spec.resources;
    const char *program = basename(plan->launch.words.items[0]);
    bool is_launcher = request->external_launcher || text_list_has(LAUNCHER_DAEMONS, program);
    if (!typed_resources->tasks && request->multi_prog && !(is_own_job && spec->resources.tasks))
        spec->resources.tasks = typed_resources->tasks = plan->programs.tasks;
    plan->step.without_gpus =
        !is_launcher && !resources_gpu_count(typed_resources, 1) && request->shared.job.declines_gpus;
    step_size_inherit(typed_resources, is_own_job || !own_job ? &spec->resources : typed_resources,
                      &plan->step);
    plan->step.name =
        text_or(asked.submission.spec.name, command_line_job_name(arena, plan->launch.words.items[0]));
    plan->inherits_cpus = plan->step.resources.cpus_per_task && !typed_resources->cpus_per_task;
    plan->step.overlap |= is_launcher;
    if (is_launcher) {
        const struct resources *shape = &plan->step.resources;
        plan->step.exact = false;
        plan->step.resources = (struct resources){ shape->min_nodes,
                                                   shape->max_nodes,
                                                   shape->tasks,
                                                   shape->tasks_per_node,
                                                   .overcommit = shape->overcommit,
                                                   .nodelist = shape->nodelist,
                                                   .exclude = shape->exclude };
        plan->launch.gpu_bind =
            text_or(variables_get(&(struct variables){ arena, asked.variables }, "SLURM_GPU_BIND"), "none");
    }
    return true;
}

static bool plan_own_job(struct arena *arena, struct srun_plan *plan, struct error *err)
{
    struct job_request *request = &plan->request.shared.job;
    struct job_spec *spec = &request->submission.spec;
    if (plan->task_hosts.count) {
        cover_task_hosts(arena, &plan->task_hosts, &spec->resources);
        request->node_file = NULL;
    } else if (plan->request.multi_prog && !spec->resources.tasks && !spec->resources.tasks_per_node &&
               plan->programs.tasks > spec->resources.min_nodes) {
        spec->resources.tasks = plan->programs.tasks;
    }
    if (plan->request.relative.set)
        return error_set(
            err, ERR_INVALID,
            "--relative counts the nodes of a job that exists; run srun in one, or leave it out");
    if (!job_request_finish(arena, request, err))
        return false;
    plan->submission = request->submission;
    plan->submission.spec.kind = JOB_ATTENDED;
    plan->submission.spec.command = plan->launch.words.items[0];
    plan->step.name = plan->submission.spec.name =
        text_or(spec->name, command_line_job_name(arena, plan->launch.words.items[0]));
    plan->step.time_limit_s.set = false;
    return true;
}

static bool is_absolute_program(const char *path)
{
    return *path == '/' && spawn_is_executable(path);
}

/* Looks the program up on srun's own PATH, for tasks that are given no PATH. A relative folder is passed
 * over, because the tasks may start in another folder. */
static const char *find_program(struct arena *arena, const char *name)
{
    return strchr(name, '/') ? name : text_or(spawn_find(arena, name, NULL, is_absolute_program), name);
}

/* Returns the binding that the counts of GPUs and tasks imply. */
static const char *implied_gpu_binding(struct arena *arena, const struct resources *asked)
{
    if (asked->gpus_per_task)
        return arena_printf(arena, "per_task:%u", asked->gpus_per_task);
    return asked->tasks_per_gpu ? arena_printf(arena, "single:%u", asked->tasks_per_gpu) : "none";
}

static bool plan_launch(const struct invocation *cmd, struct srun_plan *plan, struct error *err)
{
    struct arena *arena = cmd->arena;
    const struct job_request *request = &plan->request.shared.job;
    struct step_launch *launch = &plan->launch;
    struct job_spec origin = { .work_dir = request->submission.spec.work_dir };
    if (!context_capture_place(cmd, &origin, err) ||
        !job_context_for_step(arena, request, &launch->context, err))
        return false;
    launch->work_dir = origin.work_dir;
    plan->step.submit_line = origin.submit_line;

    string_vector *environment = &launch->context.environment;
    environment_put(arena, environment, arena_printf(arena, "SLURM_UMASK=%04o", launch->context.umask));
    environment_put(arena, environment,
                    arena_printf(arena, "SLURM_SRUN_COMM_HOST=%s", text_or(origin.submit_host, "")));
    static const char *const counts[] = { "SLURM_NTASKS", "SLURM_NPROCS", "SLURM_NNODES" };
    for (size_t i = 0; plan->request.preserve_env && i < COUNT_OF(counts); i++)
        environment_inherit(arena, &launch->overrides, counts[i]);
    launch->socket_distribution = request->distribution.sockets;
    launch->core_distribution = request->distribution.cores;
    /* The nodes know only the first level of the distribution, and would name only that. */
    if (request->distribution.name)
        environment_put(arena, &launch->overrides,
                        arena_printf(arena, "SLURM_DISTRIBUTION=%s", request->distribution.name));
    const struct variables given = { arena, *environment };
    launch->cpu_bind = variables_get(&given, "SLURM_CPU_BIND");
    launch->memory_bind = variables_get(&given, "SLURM_MEM_BIND");
    if (!launch->gpu_bind)
        launch->gpu_bind =
            text_or(variables_get(&given, "SLURM_GPU_BIND"),
                    implied_gpu_binding(arena, plan->in_job ? &plan->step.resources
                                                            : &plan->submission.spec.resources));
    bool has_path = variables_get(&given, "PATH") || container_spec_is_wanted(environment);
    if (!plan->request.multi_prog && (plan->request.broadcast_path || !has_path))
        launch->words.items[0] = find_program(arena, launch->words.items[0]);
    return true;
}

bool srun_plan_make(const struct invocation *cmd, const struct srun_request *typed, struct srun_plan *plan,
                    struct error *err)
{
    struct srun_request *request = &plan->request;
    const struct job_request *job = &request->shared.job;
    struct option_parser parser = attended_request_parser(cmd->arena, &srun_options, request);
    if (!attended_request_read(cmd, &parser, err))
        return false;
    if (!parser.operands.count)
        return error_set(err, ERR_INVALID, "No command given to execute; put one after the options");
    if (request->multi_prog && request->broadcast_path)
        return error_set(err, ERR_INVALID,
                         "--bcast copies one program, and --multi-prog has several; copy them with sbcast");
    plan->launch = request->launch;
    plan->launch.words = parser.operands;
    if ((request->multi_prog && !read_programs(cmd->arena, &parser.operands, plan, err)) ||
        !read_task_hosts(cmd->arena, typed, plan, err))
        return false;
    plan->step = (struct step_request){ .relative = request->relative,
                                        .distribution = job->distribution.nodes,
                                        .plane_size = job->distribution.plane_size,
                                        .packs = job->distribution.packs,
                                        .time_limit_s = typed->shared.job.submission.spec.time_limit_s,
                                        .exact = request->exact,
                                        .overlap = request->overlap };
    plan->step.time_limit_s.set &= plan->step.time_limit_s.value != DURATION_UNLIMITED;

    const char *own_job = text_or(variable("SLURM_JOB_ID"), variable("SLURM_JOBID"));
    plan->in_job = (own_job || request->job_id) && !job->test_only;
    return (plan->in_job ? plan_step_in_job(cmd->arena, typed, own_job, plan, err)
                         : plan_own_job(cmd->arena, plan, err)) &&
           plan_launch(cmd, plan, err);
}
