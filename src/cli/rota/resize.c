/* rota shrink and rota grow. Each prints the job's new variables for `eval`, because a command cannot
 * change its caller's environment. */
#include "base/size.h"
#include "base/text.h"
#include "cli/common/context.h"
#include "cli/common/resize_script.h"
#include "cli/rota/rota.h"

struct request {
    uint32_t nodes, cpus, gpus;
    const char *nodelist, *memory;
};

static const struct option_def shrink_options[] = {
    { "nodes", 'N', "COUNT", OPTION_SETS(request, nodes), .help = "keep this many nodes, from the first" },
    { "nodelist", 'w', "NODES", OPTION_SETS(request, nodelist), .help = "keep these nodes" },
    { "cpus", 'c', "COUNT", OPTION_SETS(request, cpus), .help = "keep at most this many CPUs on each node" },
};

static const struct option_def grow_options[] = {
    { "nodes", 'N', "COUNT", OPTION_SETS(request, nodes),
      .help = "add this many nodes, by default shaped like its last" },
    { "cpus", 'c', "COUNT", OPTION_SETS(request, cpus),
      .help = "CPUs on each new node, or without --nodes, more on its first" },
    { "mem", .arg = "SIZE", OPTION_SETS(request, memory), .help = "the memory that goes with them" },
    { "gpus", 'G', "COUNT", OPTION_SETS(request, gpus), .help = "GPUs on each new node" },
};

static bool shrink(const struct invocation *cmd, struct client *client, const struct job *job,
                   const struct request *request, struct error *err)
{
    struct job_changes changes = { .values.resources = { .min_nodes = request->nodes,
                                                         .nodelist = request->nodelist,
                                                         .min_cpus_per_node = request->cpus } };
    if (request->nodes)
        arena_push(cmd->arena, &changes.fields, "resources.min_nodes");
    if (request->nodelist)
        arena_push(cmd->arena, &changes.fields, "resources.nodelist");
    if (request->cpus)
        arena_push(cmd->arena, &changes.fields, "resources.min_cpus_per_node");
    if (!changes.fields.count)
        return error_set(err, ERR_SYNTAX, "say what to keep, with --nodes, --nodelist or --cpus");
    struct job_ref ref = { job_family(job),
                           job->task.set ? arena_printf(cmd->arena, "%" PRId64, job->task.value) : NULL };
    struct job_command command = { VERB_UPDATE, .filter.jobs = { &ref, 1 }, .changes = &changes };
    const struct job_command_result *result =
        client_call(client, MSG_JOB_COMMAND, &command, MSG_JOB_COMMAND_RESULT, cmd->arena, err);
    return result && (!result->refusals.count ||
                      error_set(err, result->refusals.items->code, "%s", result->refusals.items->text));
}

static bool shape_growth(const struct job *job, const struct request *request, struct arena *arena,
                         struct resources *more, struct error *err)
{
    const struct resources *asked = &job->spec->resources;
    const struct node_alloc *first = job->allocation->node_allocs.items,
                            *last = first + job->allocation->node_allocs.count - 1;
    if (!request->nodes && (!request->cpus || request->gpus))
        return error_set(
            err, ERR_SYNTAX,
            "ask for --nodes, or for --cpus alone; a script that runs cannot be given more GPUs");
    AUTO_BUFFER struct buffer held = { 0 };
    job_format_nodes(job, &held);
    uint32_t cpus = request->cpus ? request->cpus : last->cpus, per_task = MAX(asked->cpus_per_task, 1);
    *more = (struct resources){ .min_nodes = MAX(request->nodes, 1),
                                .max_nodes = MAX(request->nodes, 1),
                                .tasks_per_node = request->cpus ? MAX(cpus / per_task, 1) : last->tasks,
                                .min_cpus_per_node = cpus,
                                .memory = job->memory };
    if (request->nodes) {
        more->exclude = arena_printf(arena, "%s,%s", buffer_text(&held), text_or(asked->exclude, ""));
        more->constraint = asked->constraint;
        more->exclusive = asked->exclusive;
        more->gpu_type = asked->gpu_type;
        more->gpus_per_node = request->gpus ? request->gpus : (uint32_t)gres_count(&last->gres, "gpu", NULL);
        more->gpu_memory_bytes = asked->gpu_memory_bytes;
        const struct gres *parts = resources_gpu_parts(asked);
        if (parts && !more->gpus_per_node)
            arena_push(arena, &more->gres, *parts);
    } else {
        more->nodelist = first->node;
        more->memory = job->memory.basis == MEMORY_PER_CPU ? job->memory : (struct memory_request){ 0 };
    }
    more->memory.basis = request->memory ? MEMORY_PER_NODE : more->memory.basis;
    return !request->memory || size_parse(request->memory, MIB, &more->memory.bytes, err);
}

/* The request to grow is a job of its own, so that it is queued like any other job. That job is cancelled
 * if this command ends first. */
static bool grow(const struct invocation *cmd, struct client *client, const struct job *job,
                 const struct request *request, struct error *err)
{
    struct submit_request growth = { .submission.spec = {
                                         .name = arena_printf(cmd->arena, "grow-%" PRIu64, job->id),
                                         .kind = JOB_ATTENDED,
                                         .grows = job->id } };
    struct job_spec *spec = &growth.submission.spec;
    if (!shape_growth(job, request, cmd->arena, &spec->resources, err) ||
        !context_capture_origin(cmd, spec, err))
        return false;
    const struct submit_reply *reply = client_submit(client, &growth, cmd->arena, err);
    uint32_t status;
    return reply && client_wait(client, reply->id, &status, err) &&
           (!status ||
            error_set(err, ERR_JOB_ENDED, "the request, job %" PRIu64 ", was cancelled; the job is as it was",
                      reply->id));
}

typedef bool resizer(const struct invocation *cmd, struct client *client, const struct job *job,
                     const struct request *request, struct error *err);

static int run_verb(struct invocation *cmd, const struct verb_usage *usage, resizer *change)
{
    struct request request = { 0 };
    int status;
    if (!verb_parse(cmd, usage, &request, &status))
        return status;
    const char *id = cmd->words.count ? cmd->words.items[0] : getenv("SLURM_JOB_ID");
    if (!id || cmd->words.count > 1)
        return command_fail(cmd, VERB_MISUSED, "name one job, or run this inside it");
    struct error err;
    struct job_ref ref;
    AUTO_CLIENT struct client *client =
        job_ref_parse(cmd->arena, id, &ref, &err) ? client_open(NULL, &err) : NULL;
    const struct job *job = client ? resize_find_running(client, &ref, cmd->arena, &err) : NULL;
    if (!job || !change(cmd, client, job, &request, &err) ||
        !(job = resize_find_running(client, &ref, cmd->arena, &err)))
        return command_fail(cmd, VERB_FAILED, "%s", err.text);
    AUTO_BUFFER struct buffer variables = { 0 };
    resize_format_variables(job, cmd->arena, &variables);
    fputs(buffer_text(&variables), stdout);
    return 0;
}

int rota_shrink(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Give back part of a running job, and print its new variables for eval.",
        OPTION_TABLE(shrink_options), "[JOB]"
    };
    return run_verb(cmd, &usage, shrink);
}

int rota_grow(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Wait in line for more for a running job, and print its new variables for eval.",
        OPTION_TABLE(grow_options), "[JOB]"
    };
    return run_verb(cmd, &usage, grow);
}
