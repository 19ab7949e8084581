/* rota gpus: lists each GPU, with the jobs that hold it and its health. */
#include "base/hostlist.h"
#include "base/size.h"
#include "base/text.h"
#include "cli/common/show.h"
#include "cli/rota/rota.h"
#include "client/client.h"
#include "client/gpus_json.h"
#include "client/json_build.h"
#include "client/json_print.h"
#include "model/gpu_names.h"

struct request {
    const char *dir;
    bool json;
};

static const struct option_def options[] = {
    ROTA_DIR_OPTION(dir),
    { .name = "json", OPTION_SETS(request, json), .help = "print JSON" },
};

#define ROW "%-12s %3s %-10s %9s %-40s %-8s %s%s%s"

static void print_gpu(struct arena *arena, const struct node *node, const struct gpu *gpu)
{
    string_vector jobs = { 0 };
    vector_each (job, &gpu->jobs)
        arena_push(arena, &jobs, *job ? arena_printf(arena, "%" PRIu64, *job) : "private");
    const char *reason = gpu_reason(arena, gpu),
               *type = gpu->type || !gpu->model ? gpu->type : gpu_short_type(arena, gpu->model);
    show_line(stdout, ROW, node->name, short_text_printf("%td", gpu - node->gpus.items).text,
              text_or(type, "-"), gpu->memory_bytes ? size_text(gpu->memory_bytes / MIB * MIB).text : "-",
              text_or(gpu->uuid, "-"), jobs.count ? text_join(arena, &jobs, ",") : "-",
              gpu_state_name(gpu_state(gpu)), reason ? ": " : "", text_or(reason, ""));
}

int rota_gpus(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "List each GPU of the nodes, or of all nodes, with the jobs that hold it and its health.",
        OPTION_TABLE(options), "[NODES...]"
    };
    struct request request = { 0 };
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    string_vector names = { 0 };
    if (!hostlist_expand(cmd->arena, text_join(cmd->arena, &cmd->words, ","), &names, &err))
        return command_fail(cmd, VERB_MISUSED, "%s", err.text);
    AUTO_CLIENT struct client *client = client_open(request.dir, &err);
    const struct cluster_page *cluster = client ? client_list_cluster(client, cmd->arena, &err) : NULL;
    if (!cluster)
        return command_fail(cmd, VERB_FAILED, "%s", err.text);
    node_vector nodes = { 0 };
    string_vector found = { 0 };
    vector_each (node, &cluster->nodes) {
        if (names.count && !strings_contain(&names, node->name))
            continue;
        arena_push(cmd->arena, &nodes, *node);
        arena_push(cmd->arena, &found, node->name);
    }
    vector_each (name, &names) {
        if (!strings_contain(&found, *name))
            return command_fail(cmd, VERB_FAILED, "there is no node \"%.80s\"; `sinfo -N` lists them", *name);
    }
    json_t *document = request.json ? json_object() : NULL,
           *list = document ? json_add_list(document, "gpus") : NULL;
    if (!document)
        show_line(stdout, ROW, "NODE", "GPU", "TYPE", "MEMORY", "UUID", "JOBS", "STATE", "", "");
    vector_each (node, &nodes) {
        if (document) {
            gpus_json_add(list, cmd->arena, node);
            continue;
        }
        vector_each (gpu, &node->gpus)
            print_gpu(cmd->arena, node, gpu);
    }
    if (document)
        json_print_document(stdout, document);
    return 0;
}
