#include "web/api/rights.h"

#include "wire/policy_requests.h"

#include <unistd.h>

/* Returns an object whose keys are the accounts. The listing has each account before its children. */
static json_t *find_coordinated(struct api_call *api, struct error *err)
{
    const struct account_listing *listing =
        client_call(api->client, MSG_LIST_ACCOUNTS, NULL, MSG_ACCOUNTS, api->arena, err);
    if (!listing)
        return NULL;
    json_t *accounts = json_object();
    vector_each (usage, &listing->associations) {
        const struct association *each = &usage->association;
        if (!each->uid.set &&
            (u32s_contain(&each->coordinators, geteuid()) || json_object_get(accounts, each->parent)))
            json_object_set_new_nocheck(accounts, each->account, json_true());
    }
    return accounts;
}

bool rights_find(struct api_call *api, const struct job_spec *spec, struct rights *rights, struct error *err)
{
    const struct status_reply *status =
        client_call(api->client, MSG_GET_STATUS, NULL, MSG_STATUS, api->arena, err);
    if (!status)
        return false;
    *rights = (struct rights){ spec->uid == geteuid(), status->caller_is_operator };
    if (rights->is_owner || rights->is_operator || !spec->account)
        return true;
    const json_t *accounts = api_call_cached(api, &api->session->coordinated, find_coordinated, err);
    rights->is_coordinator = json_object_get(accounts, spec->account);
    return accounts;
}
