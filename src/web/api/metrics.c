/* GET /metrics answers in Prometheus's text format. docs/api.md lists the names of the metrics, which
 * never change. */
#include "client/listing.h"
#include "model/machine_load.h"
#include "web/api/capacity.h"
#include "web/api/handlers.h"
#include "web/api/job_index.h"
#include "wire/maintenance_requests.h"
#include "wire/policy_requests.h"

#include <math.h>
#include <string.h>

static void declare(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP rota_%s %s\n# TYPE rota_%s %s\n", name, help, name, type);
}

/* The format requires UTF-8, with backslashes, quotes and newlines escaped. */
static void add_label(struct buffer *labels, const char *name, const char *value)
{
    json_auto_t *mended = json_from_text(value);
    buffer_separate(labels, ",");
    buffer_printf(labels, "%s=\"", name);
    for (const char *at = json_string_value(mended); *at; at++) {
        if (strchr("\\\"\n", *at))
            buffer_add(labels, "\\");
        buffer_append(labels, *at == '\n' ? "n" : at, 1);
    }
    buffer_add(labels, "\"");
}

static void add_figure(struct buffer *out, const char *name, const char *type, const char *help,
                       uint64_t value)
{
    declare(out, name, type, help);
    buffer_printf(out, "rota_%s %" PRIu64 "\n", name, value);
}

static void add_spread(struct buffer *out, const char *name, const char *help, const struct spread *spread)
{
    declare(out, name, "summary", help);
    buffer_printf(out, "rota_%s{quantile=\"0.5\"} %.6f\n", name, (double)spread->median / 1e6);
    buffer_printf(out, "rota_%s{quantile=\"0.99\"} %.6f\n", name, (double)spread->p99 / 1e6);
    buffer_printf(out, "rota_%s_sum %.6f\n", name, (double)spread->sum / 1e6);
    buffer_printf(out, "rota_%s_count %" PRIu64 "\n", name, spread->count);
}

static void add_stats(struct buffer *out, const struct stats *stats)
{
    add_figure(out, "jobs_pending", "gauge", "Jobs and tasks that wait.", stats->pending);
    add_figure(out, "jobs_running", "gauge", "Jobs and tasks that run.", stats->running);
    add_figure(out, "jobs_submitted_total", "counter", "Submissions.", stats->submitted);
    add_figure(out, "jobs_started_total", "counter", "Attempts that started.", stats->started);
    add_figure(out, "jobs_completed_total", "counter", "Attempts that completed.", stats->completed);
    add_figure(out, "jobs_cancelled_total", "counter", "Attempts that were cancelled.", stats->cancelled);
    add_figure(out, "jobs_failed_total", "counter", "Attempts that failed.", stats->failed);
    add_figure(out, "controller_connections", "gauge", "Open connections.", stats->connections);
    add_figure(out, "controller_agents", "gauge", "Agents that are connected.", stats->agents);
    add_figure(out, "store_damaged_records", "gauge", "Records that were set aside.", stats->damaged_records);
    add_spread(out, "controller_pass_seconds", "One pass of the event loop.", &stats->pass_us);
    add_spread(out, "controller_planning_seconds", "One slice of planning.", &stats->planning_us);
    add_spread(out, "store_commit_seconds", "One commit.", &stats->commit_us);
}

static void add_node_amounts(struct buffer *out, const node_vector *nodes, enum resource resource,
                             bool allocated)
{
    struct short_text name =
        short_text_printf("node_%s%s", allocated ? "allocated_" : "", resource_name(resource));
    declare(out, name.text, "gauge", allocated ? "What the node's jobs hold." : "What the node has.");
    vector_each (node, nodes) {
        AUTO_BUFFER struct buffer labels = { 0 };
        struct capacity capacity = node_capacity(node, resource);
        add_label(&labels, "node", node->name);
        buffer_printf(out, "rota_%s{%s} %" PRIu64 "\n", name.text, labels.data,
                      allocated ? capacity.allocated : capacity.total);
    }
}

static double free_bytes(const struct machine_load *load)
{
    return (double)load->free_bytes;
}

static double available_bytes(const struct machine_load *load)
{
    return (double)load->available_bytes;
}

static void add_measure(struct buffer *out, const node_vector *nodes, const char *name, const char *help,
                        double (*get)(const struct machine_load *))
{
    declare(out, name, "gauge", help);
    vector_each (node, nodes) {
        AUTO_BUFFER struct buffer labels = { 0 };
        add_label(&labels, "node", node->name);
        if (node->load)
            buffer_printf(out, "rota_%s{%s} %.15g\n", name, labels.data, get(node->load));
    }
}

static void add_nodes(struct buffer *out, const node_vector *nodes)
{
    declare(out, "node_state", "gauge", "1 for the state that the node is in.");
    vector_each (node, nodes) {
        AUTO_BUFFER struct buffer labels = { 0 };
        add_label(&labels, "node", node->name);
        add_label(&labels, "state", node_state_word(node));
        buffer_printf(out, "rota_node_state{%s} 1\n", labels.data);
    }
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        add_node_amounts(out, nodes, resource, false);
        add_node_amounts(out, nodes, resource, true);
    }
    add_measure(out, nodes, "node_load", "The load average over five minutes.", machine_load_average);
    add_measure(out, nodes, "node_free_memory_bytes", "Memory that nothing uses.", free_bytes);
    add_measure(out, nodes, "node_available_memory_bytes", "Free memory and the file cache.",
                available_bytes);
}

enum {
    GPU_FIGURE_COUNT = 8
};

static const struct {
    const char *name, *help;
} gpu_figures[GPU_FIGURE_COUNT] = {
    { "gpu_allocated", "1 if a job holds the GPU or a share of it." },
    { "gpu_free", "1 if a job could be given the GPU now." },
    { "gpu_fault", "1 if the GPU is faulty or missing." },
    { "gpu_memory_bytes", "The memory that the GPU has." },
    { "gpu_memory_used_bytes", "The memory that the GPU's processes hold." },
    { "gpu_busy_ratio", "The part of the time in which some kernel ran." },
    { "gpu_sm_activity_ratio", "The part of the multiprocessors' time in which they worked." },
    { "gpu_power_watts", "The power that the GPU draws." },
};

static double scaled(struct maybe figure, double unit)
{
    return figure.set ? (double)figure.value / unit : NAN;
}

/* Appends one line to each of `parts`, which run parallel to gpu_figures. An unknown figure gets no line. */
static void add_gpu(struct buffer *parts, const struct node *node, const struct gpu *gpu)
{
    const struct gpu_sample *found = gpu_latest_sample(node, gpu),
                            *sample = found ? found : &(struct gpu_sample){ 0 };
    const double values[GPU_FIGURE_COUNT] = {
        gpu_standing(node, gpu) == GPU_HELD,
        gpu_standing(node, gpu) == GPU_FREE,
        gpu_state(gpu) == GPU_FAULTY || gpu_state(gpu) == GPU_MISSING,
        gpu->memory_bytes ? (double)gpu->memory_bytes : NAN,
        found ? (double)sample->memory_bytes : NAN,
        scaled(sample->busy_percent, 100),
        scaled(sample->sm_percent, 100),
        scaled(sample->power_mw, 1000),
    };
    AUTO_BUFFER struct buffer labels = { 0 };
    add_label(&labels, "node", node->name);
    buffer_printf(&labels, ",gpu=\"%td\"", gpu - node->gpus.items);
    add_label(&labels, "model", gpu_model_name(gpu));
    for (size_t i = 0; i < GPU_FIGURE_COUNT; i++) {
        if (!isnan(values[i]))
            buffer_printf(&parts[i], "rota_%s{%s} %.15g\n", gpu_figures[i].name, labels.data, values[i]);
    }
}

static void add_gpus(struct buffer *out, const node_vector *nodes)
{
    struct buffer parts[GPU_FIGURE_COUNT] = { 0 };
    vector_each (node, nodes) {
        vector_each (gpu, &node->gpus)
            add_gpu(parts, node, gpu);
    }
    for (size_t i = 0; i < GPU_FIGURE_COUNT; i++) {
        declare(out, gpu_figures[i].name, "gauge", gpu_figures[i].help);
        buffer_add(out, buffer_text(&parts[i]));
        buffer_free(&parts[i]);
    }
}

/* A user may have several associations in one account, which differ in their partitions. */
static void add_fair_shares(struct api_call *api, const struct account_listing *listing)
{
    AUTO_BUFFER struct buffer usages = { 0 };
    declare(&api->out, "fair_share", "gauge",
            "From 0 to 1. The higher it is, the sooner the user's jobs start.");
    declare(&usages, "fair_share_usage_seconds", "gauge", "The user's recent use, which decays.");
    vector_each (usage, &listing->associations) {
        const struct association *association = &usage->association;
        if (!association->uid.set)
            continue;
        AUTO_BUFFER struct buffer labels = { 0 };
        add_label(&labels, "account", association->account);
        add_label(&labels, "user", session_user_name(api->session, (uint32_t)association->uid.value));
        add_label(&labels, "partition", text_or(association->partition, ""));
        buffer_printf(&api->out, "rota_fair_share{%s} %.6f\n", labels.data,
                      usage->fair_share_millionths / 1e6);
        buffer_printf(&usages, "rota_fair_share_usage_seconds{%s} %" PRIu64 "\n", labels.data,
                      usage->usage_s);
    }
    buffer_add(&api->out, usages.data);
}

static void count_family(struct api_call *api, const struct family *family, enum job_state state,
                         struct map *counts)
{
    AUTO_BUFFER struct buffer labels = { 0 };
    add_label(&labels, "state", job_state_name(state));
    add_label(&labels, "user", session_user_name(api->session, family->uid));
    add_label(&labels, "account", family->account);
    add_label(&labels, "partition", family->partition);
    uint64_t *count = map_get_text(counts, labels.data);
    if (!count)
        map_put_text(counts, labels.data, count = arena_new(api->arena, uint64_t));
    *count += family->by_state[state];
}

static void add_live_jobs(struct api_call *api)
{
    struct map counts = { 0 };
    vector_each (family, &api->session->index->families) {
        for (enum job_state state = 0; !job_state_is_final(state); state++) {
            if ((*family)->is_listed && (*family)->by_state[state])
                count_family(api, *family, state, &counts);
        }
    }
    declare(&api->out, "jobs", "gauge", "Jobs and tasks that have not ended.");
    map_each (entry, &counts)
        buffer_printf(&api->out, "rota_jobs{%.*s} %" PRIu64 "\n", (int)entry->key_size, entry->key,
                      *(const uint64_t *)entry->value);
    map_free(&counts, NULL);
}

bool api_show_metrics(struct api_call *api, struct error *err)
{
    struct session *session = api->session;
    const struct stats *stats =
        client_call(api->client, MSG_GET_STATS, &(struct stats_request){ 0 }, MSG_STATS, api->arena, err);
    const struct cluster_page *cluster =
        stats ? client_list_sampled_cluster(api->client, api->arena, err) : NULL;
    const struct account_listing *accounts =
        cluster ? client_call(api->client, MSG_LIST_ACCOUNTS, NULL, MSG_ACCOUNTS, api->arena, err) : NULL;
    if (!accounts || !job_index_update(&session->index, api->client, session->days, err))
        return false;
    add_stats(&api->out, stats);
    add_nodes(&api->out, &cluster->nodes);
    add_gpus(&api->out, &cluster->nodes);
    add_fair_shares(api, accounts);
    add_live_jobs(api);
    return true;
}
