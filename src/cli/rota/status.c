/* rota status: shows whether the cluster runs, with a summary of its nodes and jobs. */
#include "base/duration.h"
#include "base/hostlist.h"
#include "base/size.h"
#include "cli/common/show.h"
#include "cli/rota/cluster_status.h"
#include "cli/rota/rota.h"
#include "os/clock.h"

struct request {
    const char *dir;
};

static const struct option_def options[] = {
    ROTA_DIR_OPTION(dir),
};

static void print_row(const char *label, const char *text)
{
    show_line(stdout, "%-12s%s", label, text);
}

static void print_nodes(struct arena *arena, const node_vector *nodes)
{
    uint64_t cpus = 0, used_cpus = 0, memory_bytes = 0, used_memory_bytes = 0, gpus = 0, used_gpus = 0;
    string_vector silent = { 0 }, closed = { 0 }, in_maintenance = { 0 }, away = { 0 };
    vector_each (node, nodes) {
        uint32_t condition = node_condition(node);
        if (condition & NODE_POWER_FLAGS) {
            arena_push(arena, &away, node->name);
            continue;
        }
        cpus += node->hardware.cpus;
        used_cpus += node->used_cpus;
        memory_bytes += node->hardware.memory_bytes;
        used_memory_bytes += node->used_memory_bytes;
        gpus += gres_count(&node->hardware.gres, "gpu", NULL);
        used_gpus += gres_count(&node->used_gres, "gpu", NULL);
        if (condition & NODE_ATTENTION_FLAGS)
            arena_push(arena, condition & NODE_IS_NOT_RESPONDING ? &silent : &closed, node->name);
        else if (condition & NODE_IS_MAINTENANCE)
            arena_push(arena, &in_maintenance, node->name);
    }
    AUTO_BUFFER struct buffer line = { 0 };
    buffer_printf(&line, "%zu", nodes->count);
    buffer_add(&line, silent.count ? "; not responding: " : "");
    hostlist_fold(&silent, &line);
    buffer_add(&line, silent.count ? " (`rota up` starts missing agents)" : "");
    buffer_add(&line, closed.count ? "; drained or down: " : "");
    hostlist_fold(&closed, &line);
    buffer_add(&line, in_maintenance.count ? "; in maintenance: " : "");
    hostlist_fold(&in_maintenance, &line);
    buffer_add(&line, away.count ? "; off until their pool starts them: " : "");
    hostlist_fold(&away, &line);
    print_row("Nodes", line.data);
    print_row("In use", arena_printf(arena,
                                     "%" PRIu64 " of %" PRIu64 " CPUs, %.1f of %.1f GiB, %" PRIu64
                                     " of %" PRIu64 " GPUs",
                                     used_cpus, cpus, (double)used_memory_bytes / GIB,
                                     (double)memory_bytes / GIB, used_gpus, gpus));
}

static void print_this_host(struct arena *arena, const struct cluster_status *found)
{
    const struct agent_status *proxy = found->proxy;
    if (found->bypass_reason)
        print_row("This host", arena_printf(arena, "%s. %s", found->bypass_reason, found->bypass_cure));
    else if (proxy && proxy->role == ROLE_CONTROLLER)
        print_row("This host", arena_printf(arena, "stands by, as process %u", proxy->pid));
    else if (proxy)
        print_row("This node",
                  arena_printf(arena, "%s (%s), process %u, with %" PRIu64 " job%s; its controller is at %s",
                               proxy->node, role_name(proxy->role), proxy->pid, proxy->running_jobs,
                               text_plural(proxy->running_jobs), proxy->controller));
}

static void print_store(struct arena *arena, const struct status_reply *status)
{
    if (status->standbys.count)
        print_row("Standby", text_join(arena, &status->standbys, ", "));
    print_row("Store", text_or(status->store_name, "unknown"));
    if (status->awaiting_confirmation)
        print_row("Warning", arena_printf(arena,
                                          "nodes and tokens that a restore has shut out: %" PRIu64
                                          "; see `rota confirm`",
                                          status->awaiting_confirmation));
    if (status->damaged_records)
        print_row("Warning", arena_printf(arena, "%" PRIu64 " damaged record%s set aside; see controller.log",
                                          status->damaged_records, text_plural(status->damaged_records)));
}

int rota_status(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Show the cluster. The status is 1 if it is not running, or takes no jobs.", OPTION_TABLE(options)
    };
    struct arena *arena = cmd->arena;
    struct request request = { 0 };
    struct error err;
    int result;
    if (!verb_parse(cmd, &usage, &request, &result))
        return result;
    struct cluster_status found;
    bool fetched = cluster_status_fetch(request.dir, arena, &found, &err);
    print_this_host(arena, &found);
    if (!fetched)
        return command_fail(cmd, VERB_FAILED, "%s", err.text);

    const struct status_reply *status = found.controller;
    print_row("Cluster", arena_printf(arena, "%s, in %s", status->cluster_name, found.dir));
    print_row("Controller", arena_printf(arena, "rota %s, process %u on %s, up %s", status->version,
                                         status->pid, status->host_name,
                                         duration_text((clock_wall_ms() - status->start_ms) / 1000).text));
    print_nodes(arena, &found.cluster->nodes);
    print_row("Jobs", arena_printf(arena, "%" PRIu64 " running, %" PRIu64 " waiting", status->running_jobs,
                                   status->pending_jobs));
    print_store(arena, status);
    print_row("Settings", text_or(status->config_path, "the defaults"));
    vector_each (warning, &status->config_warnings)
        print_row("Warning", *warning);
    if (status->store_error)
        print_row("Trouble", status->store_error);
    return status->store_error != NULL;
}
