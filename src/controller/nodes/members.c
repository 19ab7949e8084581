/* The authority, the tokens and the nodes that have joined. To revoke a certificate is to forget its member.
 */
#include "controller/nodes/trust.h"

#include "base/hostlist.h"
#include "base/text.h"
#include "controller/loop/entry_map.h"
#include "controller/requests/api_tokens.h"
#include "core/node_events.h"
#include "os/clock.h"
#include "os/log.h"

#include <unistd.h>

enum {
    MEMBERS_PER_PAGE = 2000
};

static void take_authority(void *members, const struct entry *entry)
{
    ((struct members *)members)->authority = record_clone(&authority_type, entry->record);
}

bool members_load(struct controller *controller, struct error *err)
{
    members_close(controller);
    struct members *members = controller->members = xcalloc(1, sizeof *members);
    return store_load_entries(controller->store, &authority_type, take_authority, members, err) &&
           entry_map_load(&members->by_name, controller->store, &member_type, err) &&
           entry_map_load(&members->join_tokens, controller->store, &join_token_type, err) &&
           api_tokens_load(controller, err);
}

void members_close(struct controller *controller)
{
    struct members *members = controller->members;
    map_free(&controller->api_tokens, free);
    if (!members)
        return;
    free(members->authority);
    map_free(&members->by_name, free);
    map_free(&members->join_tokens, free);
    free(members);
    controller->members = NULL;
}

const struct authority *members_authority(struct controller *controller, struct error *err)
{
    struct members *members = controller->members;
    if (!members->authority) {
        struct batch batch = { 0 };
        struct authority authority = authority_new(&batch.arena, clock_wall_ms());
        struct entry entry = { &authority_type, "present", &authority };
        batch_put_entry(&batch, &entry);
        if (store_commit(controller->store, &batch, err))
            take_authority(members, &entry);
        batch_free(&batch);
    } else if (!authority_is_sound(members->authority)) {
        error_fill(err, ERR_STORE, "the cluster's key is damaged; restore %s/rota.db from a backup",
                   controller->dir);
        return NULL;
    }
    return members->authority;
}

const struct member *members_find(const struct controller *controller, const char *name)
{
    return map_get_text(&controller->members->by_name, name);
}

const struct member *members_of(const struct peer *peer)
{
    return peer->remote && peer->remote->member ? members_find(peer->controller, peer->remote->member) : NULL;
}

bool member_has_key(const struct member *member, struct bytes key)
{
    return tls_bytes_equal(member->key, key) || tls_bytes_equal(member->earlier_key, key);
}

void members_put(struct controller *controller, const char *name, const struct member *member)
{
    entry_map_put(&controller->members->by_name, controller, &(struct entry){ &member_type, name, member });
}

void members_put_join_token(struct controller *controller, const char *key,
                            const struct join_token *join_token)
{
    entry_map_put(&controller->members->join_tokens, controller,
                  &(struct entry){ &join_token_type, key, join_token });
}

bool members_check_owner(const struct controller *controller, const struct user_ids *owner, struct error *err)
{
    return !owner || geteuid() != 0 || core_config(controller->core)->allows_user_nodes ||
           error_set(
               err, ERR_PERMISSION,
               "this cluster takes no nodes that a user runs (UserNodes=no); ask root to add the machine");
}

bool members_caller_owns_cluster(const struct caller *caller)
{
    return caller->is_operator && (caller->uid == 0 || caller->uid == geteuid());
}

static bool may_manage(const struct caller *caller, const struct member *member)
{
    return caller->is_operator || (member && member->owner && member->owner->uid == caller->uid);
}

static int compare_names(const void *a, const void *b)
{
    return hostlist_compare(((const struct member *)a)->name, ((const struct member *)b)->name);
}

void members_handle_list(struct peer *peer, const struct message *message)
{
    const struct member_query *query = message->body;
    AUTO_ARENA struct arena arena = { 0 };
    struct member_page page = { 0 };
    map_each (entry, &peer->controller->members->by_name) {
        struct member member = *(const struct member *)entry->value;
        member.connected = map_get_text(&peer->controller->agents, member.name);
        if (may_manage(&peer->caller, &member) &&
            (!query->after || hostlist_compare(member.name, query->after) > 0))
            arena_push(&arena, &page.members, member);
    }
    vector_sort(&page.members, compare_names);
    page.more = page.members.count > MEMBERS_PER_PAGE;
    page.members.count = MIN(page.members.count, MEMBERS_PER_PAGE);
    peer_reply(peer, MSG_MEMBER_PAGE, &page);
}

static bool check_removal(const struct peer *peer, const char *name, bool force, struct error *err)
{
    const struct controller *controller = peer->controller;
    const struct member *member = members_find(controller, name);
    const struct node *node = core_node_record(controller->core, name);
    if (!member && !node)
        return error_set(err, ERR_NO_NODE,
                         "there is no node \"%.80s\"; `rota members` and `sinfo -N` list them", name);
    if (!may_manage(&peer->caller, member))
        return caller_check_operator(&peer->caller, "remove a node that is not their own", err);
    if (!member && !node->removed && (node->configured || !node->machine))
        return error_set(err, ERR_NODE_STATE,
                         "%s has no certificate, and the configuration file names it; take it out there, and "
                         "run `scontrol reconfigure`",
                         name);
    if (!member && map_get_text(&controller->agents, name))
        return error_set(
            err, ERR_NODE_STATE,
            "%s is the controller's own host; to keep jobs off it, drain it with `scontrol update`", name);
    return force || !core_node_is_busy(controller->core, name) ||
           error_set(err, ERR_BUSY,
                     "jobs run on %s; drain it and wait for them, or use `rota remove --force`", name);
}

void members_dismiss_revoked(struct controller *controller)
{
    struct error why;
    error_fill(&why, ERR_NO_NODE, "this node was removed from the cluster");
    map_each (entry, &controller->peers) {
        struct peer *peer = entry->value;
        if (peer->remote && peer->remote->member && !members_find(controller, peer->remote->member))
            peer_dismiss(peer, &why);
    }
}

void members_remove(struct controller *controller, const char *name)
{
    members_put(controller, name, NULL);
    core_node_disconnected(controller->core, name);
    core_node_removed(controller->core, clock_wall_ms(), name);
    /* One that has not connected since a restore has no lease that could run out. */
    const struct node *node = core_node_record(controller->core, name);
    if (node && node->removed && (node->restored || !node->machine))
        lease_timer_renew(controller, name, UINT32_MAX);
}

static bool remove_nodes(struct peer *peer, const struct node_removal *removal, struct error *err)
{
    struct controller *controller = peer->controller;
    AUTO_ARENA struct arena arena = { 0 };
    string_vector names = { 0 };
    if (!commits_check_store(controller, err) ||
        !hostlist_expand(&arena, text_or(removal->nodes, ""), &names, err))
        return false;
    if (!names.count)
        return error_set(err, ERR_INVALID, "name the nodes to remove");
    hostlist_sort_unique(&names);
    vector_each (name, &names) {
        if (!check_removal(peer, *name, removal->force, err))
            return false;
    }
    vector_each (name, &names) {
        log_info("node %s is removed at the request of user %u", *name, peer->caller.uid);
        members_remove(controller, *name);
    }
    return true;
}

void members_handle_remove(struct peer *peer, const struct message *message)
{
    struct error err;
    if (!remove_nodes(peer, message->body, &err)) {
        peer_refuse(peer, &err);
        return;
    }
    peer_reply(peer, MSG_DONE, NULL);
    members_dismiss_revoked(peer->controller);
}
