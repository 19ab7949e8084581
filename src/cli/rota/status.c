/* rota status: whether the cluster runs, with its nodes and jobs. */
#include "base/duration.h"
#include "base/hostlist.h"
#include "base/size.h"
#include "cli/common/show.h"
#include "cli/rota/daemons.h"
#include "cli/rota/rota.h"
#include "model/node_pool.h"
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
    string_vector silent = { 0 }, closed = { 0 }, away = { 0 };
    vector_each (node, nodes) {
        if (node_is_away(node)) {
            arena_push(arena, &away, node->name);
            continue;
        }
        cpus += node->hardware.cpus;
        used_cpus += node->used_cpus;
        memory_bytes += node->hardware.memory_bytes;
        used_memory_bytes += node->used_memory_bytes;
        gpus += gres_count(&node->hardware.gres, "gpu", NULL);
        used_gpus += gres_count(&node->used_gres, "gpu", NULL);
        if (!node->responding || node->drain || node->down)
            arena_push(arena, node->responding ? &closed : &silent, node->name);
    }
    AUTO_BUFFER struct buffer line = { 0 };
    buffer_printf(&line, "%zu", nodes->count);
    buffer_add(&line, silent.count ? "; not responding: " : "");
    hostlist_fold(&silent, &line);
    buffer_add(&line, silent.count ? " (`rota up` starts missing agents)" : "");
    buffer_add(&line, closed.count ? "; drained or down: " : "");
    hostlist_fold(&closed, &line);
    buffer_add(&line, away.count ? "; off until their pool starts them: " : "");
    hostlist_fold(&away, &line);
    print_row("Nodes", line.data);
    print_row("In use", arena_printf(arena,
                                     "%" PRIu64 " of %" PRIu64 " CPUs, %.1f of %.1f GiB, %" PRIu64
                                     " of %" PRIu64 " GPUs",
                                     used_cpus, cpus, (double)used_memory_bytes / GIB,
                                     (double)memory_bytes / GIB, used_gpus, gpus));
}

static bool print_relay(struct arena *arena, const struct agent_status *relay, struct error *err)
{
    if (relay->role == ROLE_CONTROLLER)
        print_row("This host", arena_printf(arena, "stands by, as process %u", relay->pid));
    else
        print_row("This node",
                  arena_printf(arena, "%s (%s), process %u, with %" PRIu64 " job%s; its controller is at %s",
                               relay->node, role_name(relay->role), relay->pid, relay->running_jobs,
                               text_plural(relay->running_jobs), relay->controller));
    return !relay->trouble ||
           error_set(err, ERR_DISCONNECTED, "the controller cannot be reached: %s", relay->trouble);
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
    if (!rota_parse(cmd, &usage, &request, &result))
        return result;
    AUTO_CLIENT struct client *client = client_open_now(request.dir, &err);
    const struct agent_status *relay = daemons_ask_relay(client, arena, &err);
    if (relay && !print_relay(arena, relay, &err))
        return command_fail(cmd, VERB_FAILED, "%s", err.text);
    const struct status_reply *status =
        client ? client_call(client, MSG_GET_STATUS, NULL, MSG_STATUS, arena, &err) : NULL;
    const struct cluster_page *cluster = status ? client_list_cluster(client, arena, &err) : NULL;
    if (!cluster)
        return command_fail(cmd, VERB_FAILED, "%s", err.text);

    print_row("Cluster", arena_printf(arena, "%s, in %s", status->cluster_name, client_dir(client)));
    print_row("Controller", arena_printf(arena, "rota %s, process %u on %s, up %s", status->version,
                                         status->pid, status->host_name,
                                         duration_text((clock_wall_ms() - status->start_ms) / 1000).text));
    print_nodes(arena, &cluster->nodes);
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
