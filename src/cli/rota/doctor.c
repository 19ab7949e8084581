/* rota doctor: checks a cluster's set-up, and gives the cure for what is missing. */
#include "base/hostlist.h"
#include "base/map.h"
#include "base/size.h"
#include "cli/common/show.h"
#include "cli/rota/cluster_status.h"
#include "cli/rota/rota.h"
#include "cluster/cluster_dir.h"
#include "cluster/nest_dir.h"
#include "os/program.h"
#include "os/spawn.h"

struct request {
    const char *dir;
};

static const struct option_def options[] = {
    ROTA_DIR_OPTION(dir),
};

/* Nodes that have the same result for a check share one row. */
struct row {
    struct machine_check check;
    string_vector nodes;
};

struct report {
    struct arena *arena;
    VECTOR(struct row *) rows;
    struct map by_text;
    size_t node_count;
};

static void add(struct report *report, const char *node, struct machine_check check)
{
    const char *key = arena_printf(report->arena, "%s\n%s\n%s", text_or(check.topic, ""),
                                   text_or(check.text, ""), text_or(check.cure, ""));
    struct row *row = map_get_text(&report->by_text, key);
    if (!row) {
        row = arena_new(report->arena, struct row);
        row->check = check;
        map_put_text(&report->by_text, key, row);
        arena_push(report->arena, &report->rows, row);
    }
    if (node)
        arena_push(report->arena, &row->nodes, node);
}

static void check_commands(struct report *report)
{
    struct arena *arena = report->arena;
    const char *found = spawn_find(arena, "sbatch", NULL, spawn_is_executable);
    AUTO_FREE char *target = found ? realpath(found, NULL) : NULL;
    struct machine_check check = { "Commands", "sbatch on PATH is rota's" };
    AUTO_FREE char *own = realpath(arena_printf(arena, "%s/sbatch", program_commands_folder(arena)), NULL);
    if (!target || !text_equal(target, own)) {
        check.text = found ? arena_printf(arena, "%s is not this rota's", found) : "sbatch is not on PATH";
        check.cure = "Run eval \"$(rota env)\".";
    }
    add(report, NULL, check);
}

static void check_controller(struct report *report, const struct status_reply *status, const char *dir)
{
    add(report, NULL,
        (struct machine_check){ "Controller", arena_printf(report->arena, "rota %s on %s, reached through %s",
                                                           status->version, status->host_name, dir) });
    if (status->store_error)
        add(report, NULL,
            (struct machine_check){ "Store", status->store_error,
                                    "Make room on that disk. No job is taken or started until then." });
    vector_each (warning, &status->config_warnings)
        add(report, NULL, (struct machine_check){ "Settings", *warning });
}

static void check_declared(struct report *report, const struct node *node)
{
    struct arena *arena = report->arena;
    const struct hardware *declared = &node->hardware, *found = &node->machine->hardware;
    uint32_t threads = found->cpus * MAX(found->threads_per_core, 1);
    if (declared->cpus > threads)
        add(report, node->name,
            (struct machine_check){
                "Declared",
                arena_printf(arena, "%u CPUs, but there are %u cores with %u threads, so jobs are not bound",
                             declared->cpus, found->cpus, threads),
                arena_printf(arena, "Set CPUs=%u, or leave it out.", found->cpus) });
    if (declared->memory_bytes > found->memory_bytes)
        add(report, node->name,
            (struct machine_check){
                "Declared",
                arena_printf(arena, "%s of memory, but there is %s", size_text(declared->memory_bytes).text,
                             size_text(found->memory_bytes).text),
                arena_printf(arena, "Set RealMemory=%" PRIu64 " or less.", found->memory_bytes / MIB) });
}

static void check_gpus(struct report *report, const struct node *node)
{
    struct arena *arena = report->arena;
    size_t stand_ins = 0;
    bool needs_cure = false;
    vector_each (gpu, &node->gpus) {
        stand_ins += !gpu->uuid && !gpu->missing;
        needs_cure |= gpu_state(gpu) == GPU_MISSING || gpu_state(gpu) == GPU_FAULTY;
    }
    if (stand_ins > gres_count(&node->machine->hardware.gres, "gpu", NULL))
        add(report, node->name,
            (struct machine_check){
                "Declared",
                arena_printf(arena, "%zu GPU%s that no driver reports, and that cannot be measured",
                             stand_ins, text_plural(stand_ins)),
                "Correct Gres=, or install the GPUs' driver." });
    if (gpu_first_out_of_service(&node->gpus))
        add(report, node->name,
            (struct machine_check){
                "GPU health", gpu_list_reasons(arena, &node->gpus),
                needs_cure ? "Reset or replace the GPU, or correct Gres=. `rota gpus` shows each one."
                           : NULL });
}

static void check_node(struct report *report, const struct node *node, const char *version)
{
    struct machine_check agent = { "Agent", "answers" };
    uint32_t condition = node_condition(node), closed = condition & (NODE_IS_DRAIN | NODE_IS_DOWN);
    if (condition & NODE_POWER_FLAGS)
        return;
    if (condition & NODE_IS_NOT_RESPONDING)
        agent = (struct machine_check){ "Agent", "does not answer", "Run `rota up` on its machine." };
    else if (closed == NODE_IS_DRAIN && node->reason_is_operators)
        agent.text = arena_printf(report->arena, "answers, and an operator has drained it: %s", node->reason);
    else if (closed)
        agent = (struct machine_check){
            "Agent", arena_printf(report->arena, "takes no jobs: %s", text_or(node->reason, "drained")),
            "Once that is mended, run `scontrol update NodeName=NAME State=RESUME`."
        };
    else if (condition & NODE_IS_MAINTENANCE)
        agent.text = "answers, and its node is reserved for maintenance";
    else if (node->machine && !text_equal(node->machine->version, version))
        agent.text =
            arena_printf(report->arena, "answers, and is rota %s", text_or(node->machine->version, "?"));
    add(report, node->name, agent);
    if (!node->machine || (condition & NODE_IS_NOT_RESPONDING))
        return;
    vector_each (check, &node->machine->checks)
        add(report, node->name, *check);
    check_declared(report, node);
    check_gpus(report, node);
}

static const char *cure_for_no_status(struct arena *arena, const char *dir, const struct error *err)
{
    if (err->code == ERR_TIMEOUT)
        return "Run this again once it answers: it is the agents that examine their nodes.";
    return nest_dir_is_nest(text_or(dir, cluster_dir_default(arena)))
               ? "Run this again inside the nest: it is the agents that examine their nodes."
               : "Run `rota up`, then this again: it is the agents that examine their nodes.";
}

static void check_cluster(struct report *report, const char *dir)
{
    struct error err;
    struct cluster_status found;
    bool fetched = cluster_status_fetch(dir, report->arena, &found, &err);
    if (found.bypass_reason)
        add(report, NULL, (struct machine_check){ "This host", found.bypass_reason, found.bypass_cure });
    if (!fetched) {
        add(report, NULL,
            (struct machine_check){ "Controller", arena_strdup(report->arena, err.text),
                                    cure_for_no_status(report->arena, dir, &err) });
        return;
    }
    check_controller(report, found.controller, found.dir);
    report->node_count = found.cluster->nodes.count;
    vector_each (node, &found.cluster->nodes)
        check_node(report, node, found.controller->version);
}

static void print_line(const char *mark, const char *topic, const char *text)
{
    show_line(stdout, "%-4s%-12s%s", mark, topic, text);
}

static void print_row(const struct report *report, const struct row *row)
{
    AUTO_BUFFER struct buffer text = { 0 };
    if (row->nodes.count < report->node_count)
        hostlist_fold(&row->nodes, &text);
    buffer_separate(&text, ": ");
    buffer_add(&text, text_or(row->check.text, ""));
    print_line(row->check.cure ? "FIX" : "ok", text_or(row->check.topic, ""), buffer_text(&text));
    if (row->check.cure)
        print_line("", "", row->check.cure);
}

int rota_doctor(struct invocation *cmd)
{
    static const struct verb_usage usage = { "Check the set-up, say how jobs are confined, and give the cure "
                                             "for what is missing. The status is 1 if "
                                             "anything needs one.",
                                             OPTION_TABLE(options) };
    struct request request = { 0 };
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    struct report report = { cmd->arena };
    check_commands(&report);
    check_cluster(&report, request.dir);
    bool needs_cure = false;
    vector_each (row, &report.rows) {
        print_row(&report, *row);
        needs_cure |= (*row)->check.cure != NULL;
    }
    map_free(&report.by_text, NULL);
    return needs_cure;
}
