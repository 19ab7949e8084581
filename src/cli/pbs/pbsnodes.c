/* PBS's pbsnodes, which lists nodes, takes them offline, and puts them back. */
#include "cli/common/show.h"
#include "cli/pbs/attribute_report.h"
#include "model/machine_load.h"

#include <string.h>

struct request {
    bool all, only_unusable, summary, with_jobs, offline, restore;
    const char *format, *comment;
    const char *state; /* Torque's -l takes a state as its operand. */
};

#define SETS(member) OPTION_SETS(request, member)

/* clang-format off */
static const struct option_def options[] = {
    { NULL, 'a', SETS(all), .help = "show all nodes, as when none is named" },
    { NULL, 'v', .help = "show vnodes, which are the nodes" },
    { NULL, 'H', .help = "show the named hosts, which are the nodes" },
    { NULL, 'l', SETS(only_unusable), .help = "list the nodes that are down or offline, or those in the state named" },
    { NULL, 'n', .help = "with -l, show their comments, as is always done" },
    { NULL, 'S', SETS(summary), .help = "show a line for each node" },
    { NULL, 'j', SETS(with_jobs), .help = "the same, with what is free and with its jobs" },
    { NULL, 'L', .help = "cut no column short, as is always done" },
    { NULL, 's', "SERVER", .help = "ask this server, which is always the cluster's" },
    { NULL, 'F', "json", SETS(format), .help = "print JSON" },
    { NULL, 'o', SETS(offline), .help = "take the nodes offline: their jobs run on, and no more start" },
    { NULL, 'C', "TEXT", SETS(comment), .help = "set the nodes' comment, or with -o, the reason" },
    { NULL, 'N', "TEXT", SETS(comment) },
    { NULL, 'r', SETS(restore), .help = "put them back" },
    { NULL, 'c', SETS(restore) },
    { NULL, 'x', REFUSED("use -F json") },
};
/* clang-format on */

static const char *state_of(const struct node *node)
{
    uint32_t condition = node_condition(node);
    if (condition & (NODE_IS_DOWN | NODE_IS_NOT_RESPONDING | NODE_POWER_FLAGS))
        return condition & NODE_IS_DRAIN ? "down,offline" : "down";
    if (condition & NODE_IS_DRAIN)
        return "offline";
    if (condition & NODE_IS_MAINTENANCE)
        return "maintenance";
    return condition & NODE_IS_ALLOCATED ? "job-busy" : "free";
}

static const char *comment_of(const struct node *node)
{
    return text_or(node->reason, node->comment);
}

static string_vector jobs_on(struct cluster_cache *cache, const job_vector *jobs, const struct node *node,
                             size_t *suspended)
{
    string_vector ids = { 0 };
    vector_each (job, jobs) {
        for (size_t i = 0; job->allocation && i < job->allocation->node_allocs.count; i++) {
            if (!text_equal(job->allocation->node_allocs.items[i].node, node->name))
                continue;
            *suspended += job->state == JOB_SUSPENDED;
            arena_push(cache->arena, &ids,
                       pbs_id(cache, job_family(job),
                              job->task.set ? short_text_printf("%" PRId64, job->task.value).text : NULL));
        }
    }
    return ids;
}

static void add_resources(struct attributes *attributes, const char *group, uint32_t cpus,
                          uint64_t memory_bytes, const gres_vector *counted)
{
    struct arena *arena = attributes->arena;
    attributes_add(attributes, arena_printf(arena, "%s.mem", group), pbs_size_text(memory_bytes).text);
    attributes_add_number(attributes, arena_printf(arena, "%s.ncpus", group), cpus);
    string_vector seen = { 0 };
    vector_each (gres, counted) {
        if (!strings_contain(&seen, gres->name))
            attributes_add_number(
                attributes, arena_printf(arena, "%s.%s", group, gres_is_gpu(gres) ? "ngpus" : gres->name),
                (int64_t)gres_count(counted, gres->name, NULL));
        arena_push(arena, &seen, gres->name);
    }
}

static void describe(struct report *report, const struct node *node, const string_vector *jobs)
{
    struct arena *arena = report->cache->arena;
    struct attributes attributes = { arena };
    string_vector placed = { 0 };
    vector_each (id, jobs)
        arena_push(arena, &placed, arena_printf(arena, "%s/%zu", *id, placed.count));
    attributes_add(&attributes, "Mom", node->machine ? node->machine->host_name : node->name);
    attributes_add(&attributes, "ntype", "PBS");
    attributes_add(&attributes, "state", state_of(node));
    attributes_add_number(&attributes, "pcpus", node->hardware.cpus);
    attributes_add_number(&attributes, "np", node->hardware.cpus);
    attributes_add(&attributes, "properties", node->features);
    attributes_add_list(&attributes, "jobs", jobs, text_join(arena, &placed, ", "));
    if (node->load)
        attributes_add(&attributes, "status",
                       arena_printf(arena, "loadave=%.2f,availmem=%" PRIu64 "kb,physmem=%" PRIu64 "kb",
                                    machine_load_average(node->load), node->load->available_bytes / 1024,
                                    node->load->memory_bytes / 1024));
    attributes_add(&attributes, "resources_available.arch", "linux");
    attributes_add(&attributes, "resources_available.host", node->name);
    add_resources(&attributes, "resources_available", node->hardware.cpus, node->hardware.memory_bytes,
                  &node->hardware.gres);
    add_resources(&attributes, "resources_assigned", node->used_cpus, node->used_memory_bytes,
                  &node->used_gres);
    attributes_add(&attributes, "comment", comment_of(node));
    attributes_add(&attributes, "sharing", "default_shared");
    report_add(report, node->name, &attributes);
}

static const char summary_heading[] = "vnode           state           OS       hardware host            "
                                      "queue        mem     ncpus   nmics   ngpus  comment\n"
                                      "--------------- --------------- -------- -------- --------------- "
                                      "---------- -------- ------- ------- ------- ---------";

static void summarize(const struct node *node)
{
    const struct hardware *hardware = &node->hardware;
    show_line(stdout, "%-15s %-15s --       --       %-15s --         %8s %7u       0 %7" PRIu64 " %s",
              node->name, state_of(node), node->name, pbs_size_text(hardware->memory_bytes).text,
              hardware->cpus, gres_count(&hardware->gres, "gpu", NULL), text_or(comment_of(node), "--"));
}

static const char use_heading[] =
    "                                                        mem       ncpus   nmics   ngpus\n"
    "vnode           state           njobs   run   susp      f/t        f/t     f/t     f/t   jobs\n"
    "--------------- --------------- ------ ----- ------ ------------ ------- ------- ------- -------";

static void summarize_use(struct arena *arena, const struct node *node, const string_vector *jobs,
                          size_t suspended)
{
    const struct hardware *hardware = &node->hardware;
    uint64_t gpus = gres_count(&hardware->gres, "gpu", NULL);
    uint64_t spare_bytes = hardware->memory_bytes - MIN(node->used_memory_bytes, hardware->memory_bytes);
    show_line(
        stdout, "%-15s %-15s %6zu %5zu %6zu %12s %7s     0/0 %7s %s", node->name, state_of(node), jobs->count,
        jobs->count - suspended, suspended,
        arena_printf(arena, "%s/%s", pbs_size_text(spare_bytes).text,
                     pbs_size_text(hardware->memory_bytes).text),
        short_text_printf("%u/%u", qsub_free_cpus(node), hardware->cpus).text,
        short_text_printf("%" PRIu64 "/%" PRIu64, gpus - gres_count(&node->used_gres, "gpu", NULL), gpus)
            .text,
        jobs->count ? text_join(arena, jobs, ",") : "--");
}

static bool is_in_wanted_state(const struct request *request, const struct node *node)
{
    if (request->state)
        return text_equal(request->state, "all") || text_list_has(state_of(node), request->state);
    return !request->only_unusable || (node_condition(node) & NODE_UNAVAILABLE_FLAGS);
}

static bool show_nodes(struct cluster_cache *cache, const struct request *request, const string_vector *names,
                       struct error *err)
{
    struct report report = { cache, .key = "nodes", .title = "" };
    const struct cluster_page *cluster = cluster_cache_cluster(cache, err);
    job_vector running;
    if (!cluster || !report_read_format(request->format, &report.as_json, err) ||
        !cluster_cache_list_jobs(cache, &(struct job_query){ .filter.states = ~JOB_STATE_BIT(JOB_PENDING) },
                                 &running, err))
        return false;
    vector_each (name, names) {
        if (!qsub_find_node(cluster, *name))
            return error_set(err, ERR_NO_NODE, "Node: %.60s, Error: Unknown node; `pbsnodes -a` lists them",
                             *name);
    }
    bool in_lines = (request->summary || request->with_jobs) && !report.as_json;
    if (in_lines)
        puts(request->with_jobs ? use_heading : summary_heading);
    vector_each (node, &cluster->nodes) {
        if ((names->count && !request->all && !strings_contain(names, node->name)) ||
            !is_in_wanted_state(request, node))
            continue;
        size_t suspended = 0;
        string_vector jobs = jobs_on(cache, &running, node, &suspended);
        if (in_lines && request->with_jobs)
            summarize_use(cache->arena, node, &jobs, suspended);
        else if (in_lines)
            summarize(node);
        else if (request->only_unusable && !report.as_json)
            show_line(stdout, "%-20s %s %s", node->name, state_of(node), text_or(comment_of(node), ""));
        else
            describe(&report, node, &jobs);
    }
    report_end(&report);
    return true;
}

int pbsnodes_main(struct invocation *cmd)
{
    AUTO_CLUSTER_CACHE struct cluster_cache cache = { .arena = cmd->arena };
    struct request request = { 0 };
    struct option_parser parser =
        pbs_parser(cmd->arena, &(struct option_table)OPTION_TABLE(options), &request);
    struct error err;
    int status;
    if (!pbs_parse(cmd, &parser, "[OPTION]... [NODE]...", "Show nodes, or take them offline, as PBS does.",
                   &status))
        return status;
    if (request.only_unusable && parser.operands.count == 1 &&
        text_list_has("all,free,offline,down", parser.operands.items[0]))
        request.state = parser.operands.items[--parser.operands.count];
    if (!request.offline && !request.restore && !request.comment)
        return show_nodes(&cache, &request, &parser.operands, &err) ? 0 : pbs_fail(cmd, &err);
    if (!parser.operands.count)
        return show_failure(PBS_USAGE, "pbsnodes: no node is named; put the names after the options");
    struct node_command command = { text_join(cmd->arena, &parser.operands, ","),
                                    request.offline   ? NODE_DRAIN
                                    : request.restore ? NODE_RESUME
                                                      : NODE_KEEP_STATE,
                                    request.offline ? text_or(request.comment, "pbsnodes -o") : NULL,
                                    request.offline ? NULL : request.comment };
    return cluster_cache_call(&cache, MSG_NODE_COMMAND, &command, MSG_DONE, &err) ? 0 : pbs_fail(cmd, &err);
}
