/* The API's handlers for nodes: their list, one node with its jobs and GPUs, its history, and draining it. */
#include "client/audit.h"
#include "client/gpus_json.h"
#include "client/listing.h"
#include "model/machine_load.h"
#include "web/api/body.h"
#include "web/api/capacity.h"
#include "web/api/handlers.h"
#include "web/api/job_json.h"

static json_t *node_json(const struct node *node, bool with_devices, struct arena *arena)
{
    json_t *object = json_object();
    json_set_text(object, "node", node->name);
    json_set_text(object, "state", node_state_word(node));
    json_set_text(object, "reason", node->reason);
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        struct capacity capacity = node_capacity(node, resource);
        json_t *amounts = json_add_object(object, resource_name(resource));
        json_set_count(amounts, "total", capacity.total);
        json_set_count(amounts, "allocated", capacity.allocated);
        json_set_count(amounts, "free", capacity.free);
    }
    const struct machine_load *load = node->load;
    json_object_set_new(object, "load", load ? json_real(machine_load_average(load)) : json_null());
    json_set_maybe(object, "free_memory_bytes", (struct maybe){ load, load ? (int64_t)load->free_bytes : 0 });
    AUTO_BUFFER struct buffer gres = { 0 };
    gres_format(&node->hardware.gres, &gres);
    json_set_text(object, "gres", gres.size ? gres.data : NULL);
    if (with_devices)
        gpus_json_add(json_add_list(object, "gpu_devices"), arena, node);
    string_vector features = text_split(arena, node->features, ",");
    json_add_texts(json_add_list(object, "features"), &features);
    json_add_texts(json_add_list(object, "partitions"), &node->partitions);
    json_set_text(object, "version", node->machine ? node->machine->version : NULL);
    return object;
}

bool api_list_nodes(struct api_call *api, struct error *err)
{
    bool with_devices = true;
    const struct cluster_page *cluster = api_call_flag(api, "devices", &with_devices, err)
                                             ? client_list_cluster(api->client, api->arena, err)
                                             : NULL;
    if (!cluster)
        return false;
    json_t *reply = json_object(), *nodes = json_add_list(reply, "nodes");
    vector_each (node, &cluster->nodes)
        json_array_append_new(nodes, node_json(node, with_devices, api->arena));
    return api_call_reply(api, reply);
}

typedef bool node_handler(struct api_call *api, const struct node *node, struct error *err);

/* The name must be one node's own, so that a path cannot stand for a host list or for ALL. */
static bool with_node(struct api_call *api, node_handler *handle, struct error *err)
{
    const char *name;
    const struct cluster_page *cluster =
        api_call_subject(api, &name, err) ? client_list_sampled_cluster(api->client, api->arena, err) : NULL;
    if (!cluster)
        return false;
    vector_each (node, &cluster->nodes) {
        if (text_equal(node->name, name))
            return handle(api, node, err);
    }
    return api_call_reply_missing(
        api, "no_node", arena_printf(api->arena, "there is no node \"%.60s\"; `sinfo -N` lists them", name));
}

static void set_sample(json_t *device, const struct gpu_sample *sample)
{
    const struct gpu_sample *known = sample ? sample : &(struct gpu_sample){ 0 };
    json_set_maybe(device, "busy_percent", known->busy_percent);
    json_set_maybe(device, "sm_percent", known->sm_percent);
    json_set_maybe(device, "memory_used_bytes", (struct maybe){ sample, (int64_t)known->memory_bytes });
    json_object_set_new(device, "power_w",
                        known->power_mw.set ? json_real((double)known->power_mw.value / 1000) : json_null());
}

static void add_job(struct api_call *api, json_t *list, const struct job *job, const char *node,
                    int64_t now_ms)
{
    json_t *summary = job_summary_json(api, job, now_ms), *here = json_add_object(summary, "here");
    json_set_count(summary, "id", job->id);
    vector_each (alloc, &job->allocation->node_allocs) {
        if (!text_equal(alloc->node, node))
            continue;
        json_set_count(here, "cpus", alloc->cpus);
        json_set_count(here, "memory_bytes", alloc->memory_bytes);
        json_set_count(here, "gpus", alloc->gpus.count);
    }
    json_array_append_new(list, summary);
}

static bool show_node(struct api_call *api, const struct node *node, struct error *err)
{
    const char *name = node->name;
    struct job_query query = { .filter.nodes = { .items = &name, .count = 1 } };
    struct job_listing listing;
    if (!client_list_jobs(api->client, &query, api->arena, &listing, err))
        return false;
    json_t *reply = node_json(node, true, api->arena);
    const struct machine_load *load = node->load;
    json_set_maybe(reply, "machine_memory_bytes",
                   (struct maybe){ load, load ? (int64_t)load->memory_bytes : 0 });
    json_set_maybe(reply, "used_memory_bytes",
                   (struct maybe){ load, load ? (int64_t)machine_load_used_bytes(load) : 0 });
    json_set_time(reply, "boot_time",
                  (struct maybe){ node->machine, node->machine ? node->machine->boot_ms : 0 });
    json_set_text(reply, "comment", node->comment);
    for (size_t i = 0; i < node->gpus.count; i++) {
        json_t *device = json_array_get(json_object_get(reply, "gpu_devices"), i);
        json_set_text(device, "standing", gpu_standing_name(gpu_standing(node, &node->gpus.items[i])));
        set_sample(device, gpu_latest_sample(node, &node->gpus.items[i]));
    }
    json_t *jobs = json_add_list(reply, "jobs");
    vector_each (job, &listing.jobs)
        add_job(api, jobs, job, name, listing.now_ms);
    return api_call_reply(api, reply);
}

static bool list_history(struct api_call *api, const struct node *node, struct error *err)
{
    audit_record_vector all = { 0 }, own = { 0 };
    struct page_range range;
    if (!client_list_audit(api->client, (struct audit_query){ .only_node_states = true }, api->arena, &all,
                           err))
        return false;
    vector_each (record, &all) {
        if (text_equal(record->target, node->name) && !text_equal(record->action, AUDIT_MAINTENANCE))
            arena_push(api->arena, &own, *record);
    }
    if (!api_call_page_range(api, own.count, &range, err))
        return false;
    json_t *reply = page_range_json(&range), *changes = json_add_list(reply, "changes");
    for (size_t i = range.first; i < MIN(range.end, own.count); i++) {
        const struct audit_record *record = &own.items[own.count - 1 - i];
        json_t *change = json_add_item(changes);
        json_set_time(change, "time", maybe_of(record->at_ms));
        json_set_text(change, "state", record->action);
        json_set_text(change, "reason", record->details);
        json_set_text(change, "user",
                      record->uid.set ? session_user_name(api->session, (uint32_t)record->uid.value) : NULL);
    }
    return api_call_reply(api, reply);
}

static bool send_command(struct api_call *api, struct node_command command, struct error *err)
{
    return client_call(api->client, MSG_NODE_COMMAND, &command, MSG_DONE, api->arena, err) &&
           api_call_reply(api, json_pack("{s:i}", "affected", 1));
}

static bool drain(struct api_call *api, const struct node *node, struct error *err)
{
    const char *reason;
    json_auto_t *body = body_parse_object(api->call->body, "reason", err);
    if (!body || !body_text(body, "reason", &reason, err))
        return false;
    if (!*text_or(reason, ""))
        return error_set(err, ERR_INVALID, "say why the node is drained, as in {\"reason\": \"bad fan\"}");
    return send_command(api, (struct node_command){ node->name, NODE_DRAIN, reason }, err);
}

static bool resume(struct api_call *api, const struct node *node, struct error *err)
{
    return send_command(api, (struct node_command){ node->name, NODE_RESUME }, err);
}

bool api_show_node(struct api_call *api, struct error *err)
{
    return with_node(api, show_node, err);
}

bool api_list_node_history(struct api_call *api, struct error *err)
{
    return with_node(api, list_history, err);
}

bool api_drain_node(struct api_call *api, struct error *err)
{
    return with_node(api, drain, err);
}

bool api_resume_node(struct api_call *api, struct error *err)
{
    return with_node(api, resume, err);
}
