/* This file defines the options that say what resources a job needs, on which nodes, and how its steps should
 * use them. */
#include "base/duration.h"
#include "base/size.h"
#include "cli/common/context.h"
#include "cli/slurm/submit/job_request.h"
#include "model/gpu_binding.h"

#include <string.h>

#define SETS(member) OPTION_SETS(job_request, member)
#define SETS_RESOURCE(member) SETS(submission.spec.resources.member)

static struct resources *resources_of(const struct option_call *call)
{
    return &((struct job_request *)call->target)->submission.spec.resources;
}

static bool scan_node_count(const char **cursor, uint32_t *count)
{
    uint64_t number;
    if (!number_scan(cursor, UINT32_MAX / KIB, &number))
        return false;
    bool in_thousands = **cursor == 'k' || **cursor == 'K';
    *cursor += in_thousands;
    *count = (uint32_t)(in_thousands ? number * KIB : number);
    return *count > 0;
}

static bool set_nodes(const struct option_call *call, struct error *err)
{
    const char *at = call->value;
    uint32_t min = 0;
    bool readable = scan_node_count(&at, &min);
    uint32_t max = min;
    if (readable && *at == '-') {
        at++;
        readable = scan_node_count(&at, &max);
    }
    if (!readable || *at)
        return error_set(err, ERR_SYNTAX,
                         "\"%.40s\" is not a valid node count; give a number above 0, or a range such as 2-4",
                         call->value);
    if (max < min)
        return error_set(err, ERR_SYNTAX,
                         "Maximum node count %u is less than minimum node count %u; write %u-%u", max, min,
                         max, min);
    resources_of(call)->min_nodes = min;
    resources_of(call)->max_nodes = max;
    return true;
}

static bool read_whole_mib(const struct option_call *call, uint64_t *bytes, struct error *err)
{
    if (!size_parse(call->value, MIB, bytes, err))
        return job_option_invalid(call, err);
    *bytes = number_multiply(number_divide_up(*bytes, MIB), MIB);
    return true;
}

static bool set_memory(const struct option_call *call, enum memory_basis basis, struct error *err)
{
    struct option_level *level = &((struct job_request *)call->target)->level;
    uint64_t bytes;
    if (!read_whole_mib(call, &bytes, err))
        return false;
    if (level->memory_option && !text_equal(level->memory_option, call->option->name))
        return error_set(
            err, ERR_INVALID,
            "--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive; keep either --%s or --%s",
            level->memory_option, call->option->name);
    level->memory_option = call->option->name;
    resources_of(call)->memory = (struct memory_request){ bytes ? basis : MEMORY_WHOLE_NODE, bytes };
    return true;
}

static bool set_mem(const struct option_call *call, struct error *err)
{
    return set_memory(call, MEMORY_PER_NODE, err);
}

static bool set_mem_per_cpu(const struct option_call *call, struct error *err)
{
    return set_memory(call, MEMORY_PER_CPU, err);
}

static bool set_mem_per_gpu(const struct option_call *call, struct error *err)
{
    return set_memory(call, MEMORY_PER_GPU, err);
}

static bool set_tmp(const struct option_call *call, struct error *err)
{
    return read_whole_mib(call, &resources_of(call)->min_tmp_disk_bytes, err);
}

/* An option replaces the type that it gave earlier, and leaves the types of the other options. */
static void set_gpu_type(const struct option_call *call, enum gpu_option option, const char *type)
{
    struct job_request *request = call->target;
    request->gpu_types[option] = type;
    for (size_t i = 0; i < COUNT_OF(request->gpu_types); i++)
        type = text_or(type, request->gpu_types[i]);
    resources_of(call)->gpu_type = type;
}

static void set_node_gpus(const struct option_call *call, uint32_t count)
{
    struct job_request *request = call->target;
    const char *earlier = request->level.node_gpus_option;
    request->node_gpus_differ =
        earlier && !text_equal(earlier, call->option->name) && count != resources_of(call)->gpus_per_node;
    request->level.node_gpus_option = call->option->name;
    resources_of(call)->gpus_per_node = count;
}

static bool set_gres(const struct option_call *call, struct error *err)
{
    struct job_request *request = call->target;
    struct resources asked = { 0 };
    if (!resources_set_gres(call->arena, &asked, call->value, err))
        return false;
    resources_of(call)->gres = asked.gres;
    if (asked.gpus_per_node || request->gpus_from_gres) {
        set_node_gpus(call, asked.gpus_per_node);
        set_gpu_type(call, GPUS_PER_NODE, asked.gpu_type);
    }
    request->gpus_from_gres = asked.gpus_per_node > 0;
    request->declines_gpus = *call->value && !asked.gpus_per_node && !asked.gres.count;
    return true;
}

/* Takes the type from a value of the form [TYPE:]AMOUNT, and returns the amount. */
static const char *take_gpu_type(const struct option_call *call, enum gpu_option option)
{
    const char *text = call->value, *colon = strrchr(text, ':');
    set_gpu_type(call, option,
                 colon && colon > text ? arena_copy(call->arena, text, (size_t)(colon - text)) : NULL);
    return colon ? colon + 1 : text;
}

static bool read_gpus(const struct option_call *call, enum gpu_option option, uint32_t *count,
                      struct error *err)
{
    if (strchr(call->value, ',') || !number_parse_u32(take_gpu_type(call, option), count))
        return error_set(err, ERR_GRES,
                         "cannot read --%s=%.60s; give a count, or one type and a count, as in a100:2",
                         call->option->name, call->value);
    ((struct job_request *)call->target)->declines_gpus = !*count;
    return true;
}

static bool set_gpus(const struct option_call *call, struct error *err)
{
    return read_gpus(call, GPUS_IN_ALL, &resources_of(call)->gpus, err);
}

static bool set_gpus_per_node(const struct option_call *call, struct error *err)
{
    uint32_t count;
    if (!read_gpus(call, GPUS_PER_NODE, &count, err))
        return false;
    set_node_gpus(call, count);
    ((struct job_request *)call->target)->gpus_from_gres = false;
    return true;
}

static bool set_gpus_per_task(const struct option_call *call, struct error *err)
{
    return read_gpus(call, GPUS_PER_TASK, &resources_of(call)->gpus_per_task, err);
}

static bool set_gpus_per_socket(const struct option_call *call, struct error *err)
{
    return read_gpus(call, GPUS_PER_NODE, &((struct job_request *)call->target)->gpus_per_socket, err) &&
           job_option_pass_on(call, err);
}

static bool set_gpu_memory(const struct option_call *call, struct error *err)
{
    struct option_call size = *call;
    size.value = take_gpu_type(call, GPUS_BY_MEMORY);
    return read_whole_mib(&size, &resources_of(call)->gpu_memory_bytes, err) &&
           (resources_of(call)->gpu_memory_bytes ||
            job_option_expected(call, "a size above 0, or --gpus=1 for a whole GPU", err));
}

static bool set_tres_per_task(const struct option_call *call, struct error *err)
{
    struct resources *resources = resources_of(call);
    char *text = arena_strdup(call->arena, call->value);
    for (char *equals = text; (equals = strchr(equals, '='));)
        *equals = ':';
    gres_vector asked = { 0 };
    if (!gres_parse(call->arena, text, &asked, err))
        return job_option_invalid(call, err);
    vector_each (item, &asked) {
        uint32_t count = (uint32_t)MIN(item->count, UINT32_MAX);
        if (gres_is_gpu(item)) {
            resources->gpus_per_task = count;
            set_gpu_type(call, GPUS_PER_TASK, item->type);
        } else if (text_equal(item->name, "cpu")) {
            resources->cpus_per_task = count;
        } else {
            return job_option_expected(
                call, "cpu=N or gres/gpu=N, and anything else with --gres or --licenses", err);
        }
    }
    return job_option_pass_on(call, err);
}

static bool set_licenses(const struct option_call *call, struct error *err)
{
    resources_of(call)->licenses = (gres_vector){ 0 };
    if (gres_parse(call->arena, call->value, &resources_of(call)->licenses, err))
        return true;
    return error_set(err, ERR_LICENSE, "cannot read \"%.60s\"; write NAME[:COUNT], as in matlab:2",
                     call->value);
}

/* The values user, mcs and topo are treated as plain --exclusive. Keeping every other job off the nodes also
 * keeps off the jobs of other users and groups. */
static bool set_exclusive(const struct option_call *call, struct error *err)
{
    const char *kind = text_or(call->value, "exclusive");
    resources_of(call)->exclusive = text_list_has("exclusive,allocation,user,mcs,topo,yes,1", kind);
    return resources_of(call)->exclusive || text_list_has("oversubscribe,no,0", kind) ||
           job_option_expected(call, "user, mcs, topo, or no value", err);
}

static bool read_switch_wait(const struct option_call *call, const char *text, struct error *err)
{
    struct maybe *wait_s = &resources_of(call)->switch_wait_s;
    wait_s->set = true;
    return duration_parse(text, &wait_s->value, err) || job_option_invalid(call, err);
}

static bool set_switch_wait(const struct option_call *call, struct error *err)
{
    return read_switch_wait(call, call->value, err);
}

static bool set_switches(const struct option_call *call, struct error *err)
{
    const char *rest = call->value;
    uint64_t count;
    if (!number_scan(&rest, UINT32_MAX, &count) || (*rest && *rest != '@'))
        return job_option_expected(call, "a number of switches, which @ and a time to wait may follow", err);
    resources_of(call)->max_switches = (uint32_t)count;
    return !*rest || read_switch_wait(call, rest + 1, err);
}

static bool set_nodelist(const struct option_call *call, struct error *err)
{
    (void)err;
    ((struct job_request *)call->target)->node_file = NULL;
    resources_of(call)->nodelist = call->value;
    return true;
}

static bool set_extra_node_info(const struct option_call *call, struct error *err)
{
    struct resources *resources = resources_of(call);
    uint32_t *parts[] = { &resources->min_sockets, &resources->min_cores_per_socket,
                          &resources->min_threads_per_core };
    string_vector words = text_split(call->arena, call->value, ":");
    for (size_t i = 0; i < words.count; i++) {
        const char *word = text_equal(words.items[i], "*") ? "0" : words.items[i];
        if (i == COUNT_OF(parts) || !number_parse_u32(word, parts[i]))
            return job_option_expected(call, "SOCKETS[:CORES[:THREADS]], each a number or *", err);
    }
    return true;
}

static bool pass_on_count(const struct option_call *call, struct error *err)
{
    uint32_t count;
    if (!number_parse_u32(call->value, &count) || !count)
        return error_set(err, ERR_INVALID,
                         "Invalid numeric value \"%.40s\" for --%s; give a whole number above 0", call->value,
                         call->option->name);
    return job_option_pass_on(call, err);
}

static bool set_hint(const struct option_call *call, struct error *err)
{
    return cpu_hint_parse(call->value, &resources_of(call)->hint, err) && job_option_pass_on(call, err);
}

static bool set_threads_per_core(const struct option_call *call, struct error *err)
{
    return pass_on_count(call, err) &&
           number_parse_u32(call->value, &resources_of(call)->min_threads_per_core);
}

static bool pass_on_cpu_binding(const struct option_call *call, struct error *err)
{
    return cpu_binding_parse(call->arena, call->value, &(struct cpu_binding){ 0 }, err) &&
           job_option_pass_on(call, err);
}

static bool check_gpu_binding(const struct option_call *call, const char *text, struct error *err)
{
    return gpu_binding_parse(call->arena, text, &(struct gpu_binding){ 0 }, err) ||
           job_option_invalid(call, err);
}

static bool pass_on_gpu_binding(const struct option_call *call, struct error *err)
{
    return check_gpu_binding(call, call->value, err) && job_option_pass_on(call, err);
}

/* Reads gres/NAME:BINDING[+gres/NAME:BINDING]... The binding of GPUs reaches the steps as --gpu-bind does. */
static bool set_tres_binding(const struct option_call *call, struct error *err)
{
    struct job_request *request = call->target;
    string_vector items = text_split(call->arena, call->value, "+");
    vector_each (item, &items) {
        const char *name = text_after(*item, "gres/"), *colon = name ? strchr(name, ':') : NULL;
        if (!colon || !colon[1])
            return job_option_expected(call, "gres/gpu:BINDING, as in gres/gpu:per_task:1", err);
        if (!check_gpu_binding(call, colon + 1, err))
            return false;
        if (text_after(name, "gpu:"))
            environment_put(call->arena, &request->variables,
                            arena_printf(call->arena, "SLURM_GPU_BIND=%s", colon + 1));
        else
            arena_push(call->arena, &request->submission.spec.warnings,
                       arena_printf(call->arena,
                                    "--tres-bind=%.60s has no effect: only GPUs are bound to tasks", *item));
    }
    return job_option_pass_on(call, err);
}

/* "plane" without a size takes the size from SLURM_DIST_PLANESIZE, which a job's --distribution=plane=SIZE
 * sets for its steps. */
static bool pass_on_distribution(const struct option_call *call, struct error *err)
{
    struct job_request *request = call->target;
    struct task_distribution *distribution = &request->distribution;
    if (!distribution_parse(call->arena, call->value, getenv("SLURM_DIST_PLANESIZE"), distribution))
        return job_option_expected(
            call, "block, cyclic, arbitrary or plane=SIZE, as in block:cyclic or block,pack", err);
    if (distribution->plane_size)
        environment_put(call->arena, &request->variables,
                        arena_printf(call->arena, "SLURM_DIST_PLANESIZE=%u", distribution->plane_size));
    struct option_call spelled_out = *call;
    spelled_out.value = distribution->name;
    return job_option_pass_on(&spelled_out, err);
}

/* clang-format off */
static const struct option_def options[] = {
    { "nodes", 'N', "MIN[-MAX]", .apply = set_nodes, .help = "use this many nodes" },
    { "ntasks", 'n', "N", SETS_RESOURCE(tasks), .help = "make room for N tasks" },
    { "ntasks-per-node", .arg = "N", SETS_RESOURCE(tasks_per_node), .help = "put N tasks on each node" },
    { "tasks-per-node", .arg = "N", SETS_RESOURCE(tasks_per_node) },
    { "ntasks-per-gpu", .arg = "N", SETS_RESOURCE(tasks_per_gpu), .help = "run N tasks for each GPU" },
    { "cpus-per-task", 'c', "N", SETS_RESOURCE(cpus_per_task), .help = "give each task N CPUs" },
    { "cpus-per-gpu", .arg = "N", .env = "SBATCH_CPUS_PER_GPU", SETS_RESOURCE(cpus_per_gpu),
      .help = "take N CPUs with each GPU" },
    { "mincpus", .arg = "N", SETS_RESOURCE(min_cpus_per_node), .help = "take at least N CPUs on each node" },
    { "overcommit", 'O', .env = "SBATCH_OVERCOMMIT", SETS_RESOURCE(overcommit),
      .help = "let a node's tasks share one task's CPUs" },
    { "exclusive", .arg = "user|mcs|topo", .arg_optional = true, .env = "SBATCH_EXCLUSIVE",
      .apply = set_exclusive, .help = "take whole nodes" },
    { "spread-job", .env = "SBATCH_SPREAD_JOB", SETS_RESOURCE(spread),
      .help = "use as many nodes as possible" },
    { "switches", .arg = "N[@TIME]", .env = "SBATCH_REQ_SWITCH", .apply = set_switches,
      .help = "wait up to TIME for nodes under at most N leaf switches" },
    { .arg = "TIME", .env = "SBATCH_WAIT4SWITCH", .apply = set_switch_wait,
      .help = "the TIME of --switches" },
    { "use-min-nodes", .env = "SBATCH_USE_MIN_NODES", SETS(use_min_nodes),
      .help = "take the low end of a range of nodes" },

    { "mem", .arg = "SIZE", .env = "SBATCH_MEM_PER_NODE", .apply = set_mem,
      .help = "take this memory on each node: 500M, 1.5G, or 0 for all" },
    { "mem-per-cpu", .arg = "SIZE", .env = "SBATCH_MEM_PER_CPU", .apply = set_mem_per_cpu,
      .help = "take this memory with each CPU" },
    { "mem-per-gpu", .arg = "SIZE", .env = "SBATCH_MEM_PER_GPU", .apply = set_mem_per_gpu,
      .help = "take this memory with each GPU" },

    { "gres", .arg = "NAME[:TYPE][:N]", .env = "SBATCH_GRES", .apply = set_gres,
      .help = "take these devices on each node, as in gpu:2" },
    { "gpus", 'G', "[TYPE:]N", .env = "SBATCH_GPUS", .apply = set_gpus, .help = "take N GPUs in all" },
    { "gpus-per-node", .arg = "[TYPE:]N", .env = "SBATCH_GPUS_PER_NODE", .apply = set_gpus_per_node,
      .help = "take N GPUs on each node" },
    { "gpus-per-task", .arg = "[TYPE:]N", .env = "SBATCH_GPUS_PER_TASK", .apply = set_gpus_per_task,
      .help = "take N GPUs for each task" },
    { "gpus-per-socket", .arg = "[TYPE:]N", .env = "SBATCH_GPUS_PER_SOCKET", .apply = set_gpus_per_socket,
      .help = "take N GPUs for each of --sockets-per-node" },
    { "gpu-mem", .arg = "[TYPE:]SIZE", .apply = set_gpu_memory,
      .help = "take this much of one GPU; with a count of GPUs, the least memory of each" },
    { "tres-per-task", .arg = "LIST", .env = "SBATCH_TRES_PER_TASK", .apply = set_tres_per_task,
      .help = "give each task these, as in cpu=4,gres/gpu=1" },
    { "licenses", 'L', "NAME[:N]", .apply = set_licenses, .help = "take these licences" },

    { "constraint", 'C', "FEATURES", .env = "SBATCH_CONSTRAINT", SETS_RESOURCE(constraint),
      .help = "use nodes with these features, as in big&(a100|h100)" },
    { "prefer", .arg = "FEATURES", SETS_RESOURCE(prefer), .help = "the same, unless it makes the job wait" },
    { "nodelist", 'w', "NODES", .apply = set_nodelist, .help = "use these nodes" },
    { "nodefile", 'F', "FILE", SETS(node_file), .help = "use the nodes named in this file" },
    { "exclude", 'x', "NODES", SETS_RESOURCE(exclude), .help = "avoid these nodes" },
    { "sockets-per-node", .arg = "N", SETS_RESOURCE(min_sockets),
      .help = "use nodes with at least N sockets" },
    { "cores-per-socket", .arg = "N", SETS_RESOURCE(min_cores_per_socket),
      .help = "use nodes with at least N cores a socket" },
    { "threads-per-core", .arg = "N", .env = "SBATCH_THREADS_PER_CORE", .apply = set_threads_per_core,
      .help = "use N threads of each core, on nodes that have them" },
    { "extra-node-info", 'B', "S[:C[:T]]", .apply = set_extra_node_info,
      .help = "use nodes with at least these sockets, cores and threads" },
    { "tmp", .arg = "SIZE", .apply = set_tmp, .help = "use nodes with this much temporary disk" },

    { "distribution", 'm', "METHOD", .env = "SBATCH_DISTRIBUTION", .apply = pass_on_distribution,
      .help = "for steps: how tasks are dealt out, as in cyclic, block:cyclic or block,pack" },
    { "hint", .arg = "KIND", .env = "SBATCH_HINT", .apply = set_hint,
      .help = "use one thread of each core (nomultithread), or all" },
    { "ntasks-per-core", .arg = "N", .apply = pass_on_count,
      IGNORED("each task gets CPUs of its own; --hint=nomultithread makes those whole cores") },
    { "ntasks-per-socket", .arg = "N", .apply = pass_on_count,
      IGNORED("tasks are not counted by socket; use --ntasks-per-node") },
    { "cpu-bind", .arg = "KIND", .apply = pass_on_cpu_binding,
      .help = "for steps: bind tasks to cores, threads, sockets, or none" },
    { "mem-bind", .arg = "KIND", .env = "SBATCH_MEM_BIND", .apply = job_option_pass_on,
      .help = "for steps: bind tasks to memory" },
    /* Variables are read in the order of the rows. SLURM_GPU_BIND must win, because both options set it. */
    { "tres-bind", .arg = "gres/gpu:KIND", .env = "SBATCH_TRES_BIND", .apply = set_tres_binding,
      .help = "for steps: bind tasks to GPUs, as --gpu-bind does" },
    { "gpu-bind", .arg = "KIND", .env = "SBATCH_GPU_BIND", .apply = pass_on_gpu_binding,
      .help = "for steps: bind tasks to GPUs" },
    { "oom-kill-step", .arg = "0|1", .arg_optional = true, .apply = job_option_pass_on,
      .help = "for steps: end all tasks if one runs out of memory" },
};
/* clang-format on */

const struct option_table resource_options = OPTION_TABLE(options);
