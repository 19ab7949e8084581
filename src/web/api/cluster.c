/* The API's handlers for the cluster as a whole: who the caller is, the pools and fair share. */
#include "client/pools_json.h"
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
    json_set_flag(reply, "operator", status->caller_is_operator);
    json_set_count(reply, "days", api->session->days);
    return api_call_reply(api, reply);
}

bool api_list_pools(struct api_call *api, struct error *err)
{
    const struct pool_listing *listing =
        client_call(api->client, MSG_LIST_POOLS, NULL, MSG_POOLS, api->arena, err);
    return listing && api_call_reply(api, json_pack("{s:o}", "pools", pools_json(listing)));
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
