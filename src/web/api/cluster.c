/* The API's handlers for the cluster as a whole: who the caller is, the nodes, the pools, the usage report
 * and fair share. */
#include "base/timestamp.h"
#include "client/diagnosis_json.h"
#include "client/gpus_json.h"
#include "client/pools_json.h"
#include "model/machine_load.h"
#include "os/clock.h"
#include "web/api/capacity.h"
#include "web/api/handlers.h"
#include "wire/policy_requests.h"

#include <unistd.h>

bool api_show_me(struct api_call *api, struct error *err)
{
    const struct status_reply *status =
        client_call(api->client, MSG_GET_STATUS, NULL, MSG_STATUS, api->arena, err);
    if (!status)
        return false;
    json_t *reply = json_object();
    json_set_text(reply, "user", session_user_name(api->session, geteuid()));
    json_set_count(reply, "uid", geteuid());
    json_set_text(reply, "cluster", text_or(status->cluster_name, ""));
    json_set_text(reply, "version", text_or(status->version, ""));
    json_set_count(reply, "days", api->session->days);
    return api_call_reply(api, reply);
}

static void add_node(json_t *list, const struct node *node, struct arena *arena)
{
    json_t *object = json_add_item(list);
    json_set_text(object, "node", node->name);
    json_set_text(object, "state", node_state_word(node));
    json_set_text(object, "reason", node->reason);
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        struct capacity capacity = node_capacity(node, resource);
        json_t *amounts = json_add_object(object, resource_name(resource));
        json_set_count(amounts, "total", capacity.total);
        json_set_count(amounts, "allocated", capacity.allocated);
    }
    const struct machine_load *load = node->load;
    json_object_set_new(object, "load", load ? json_real(machine_load_average(load)) : json_null());
    json_set_maybe(object, "free_memory_bytes", (struct maybe){ load, load ? (int64_t)load->free_bytes : 0 });
    AUTO_BUFFER struct buffer gres = { 0 };
    gres_format(&node->hardware.gres, &gres);
    json_set_text(object, "gres", gres.size ? gres.data : NULL);
    gpus_json_add(json_add_list(object, "gpu_devices"), arena, node);
    string_vector features = text_split(arena, node->features, ",");
    json_add_texts(json_add_list(object, "features"), &features);
    json_add_texts(json_add_list(object, "partitions"), &node->partitions);
    json_set_text(object, "version", node->machine ? node->machine->version : NULL);
}

bool api_list_nodes(struct api_call *api, struct error *err)
{
    const struct cluster_page *cluster = client_list_cluster(api->client, api->arena, err);
    if (!cluster)
        return false;
    json_t *reply = json_object(), *nodes = json_add_list(reply, "nodes");
    vector_each (node, &cluster->nodes)
        add_node(nodes, node, api->arena);
    return api_call_reply(api, reply);
}

bool api_list_pools(struct api_call *api, struct error *err)
{
    const struct pool_listing *listing =
        client_call(api->client, MSG_LIST_POOLS, NULL, MSG_POOLS, api->arena, err);
    return listing && api_call_reply(api, json_pack("{s:o}", "pools", pools_json(listing)));
}

static bool read_time(const struct api_call *api, const char *name, const char *otherwise, int64_t *ms,
                      struct error *err)
{
    int64_t seconds;
    if (!timestamp_parse(text_or(api_call_text(api, name), otherwise), clock_wall_ms() / 1000 + 1, true,
                         &seconds, err))
        return error_wrap(err, "%s", name);
    *ms = 1000 * seconds;
    return true;
}

bool api_report_use(struct api_call *api, struct error *err)
{
    struct use_report report = { 0 };
    if (!use_key_parse(text_or(api_call_text(api, "by"), "user"), &report.by, err) ||
        !read_time(api, "since", "now-7days", &report.since_ms, err) ||
        !read_time(api, "until", "now", &report.until_ms, err))
        return false;
    if (report.since_ms >= report.until_ms)
        return error_set(err, ERR_INVALID, "since must come before until");
    return client_report_use(api->client, &(struct job_filter){ 0 }, api->arena, &report, err) &&
           api_call_reply(api, use_report_json(&report));
}

bool api_list_shares(struct api_call *api, struct error *err)
{
    const struct account_listing *listing =
        client_call(api->client, MSG_LIST_ACCOUNTS, NULL, MSG_ACCOUNTS, api->arena, err);
    if (!listing)
        return false;
    json_t *reply = json_object(), *rows = json_add_list(reply, "shares");
    vector_each (usage, &listing->associations) {
        const struct association *association = &usage->association;
        bool is_user = association->uid.set;
        json_t *row = json_add_item(rows);
        json_set_text(row, "account", association->account);
        json_set_text(row, "parent", is_user ? association->account : association->parent);
        json_set_text(row, "user",
                      is_user ? session_user_name(api->session, (uint32_t)association->uid.value) : NULL);
        json_set_count(row, "shares", association->shares);
        json_set_count(row, "usage_s", usage->usage_s);
        json_object_set_new(row, "fair_share",
                            is_user ? json_real(usage->fair_share_millionths / 1e6) : json_null());
    }
    return api_call_reply(api, reply);
}
