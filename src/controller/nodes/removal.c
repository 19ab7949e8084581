#include "controller/nodes/removal.h"

#include "base/hostlist.h"
#include "controller/loop/reply.h"
#include "controller/nodes/lease_timer.h"
#include "controller/nodes/members.h"
#include "controller/nodes/remote_peer.h"
#include "core/node_events.h"
#include "os/clock.h"
#include "os/log.h"

static bool check_removal(const struct peer *peer, const char *name, bool force, struct error *err)
{
    const struct controller *controller = peer->controller;
    const struct member *member = members_find(controller, name);
    const struct node *node = core_node_record(controller->core, name);
    if (!member && !node)
        return error_set(err, ERR_NO_NODE,
                         "there is no node \"%.80s\"; `rota members` and `sinfo -N` list them", name);
    if (!members_caller_may_manage(&peer->caller, member))
        return caller_check_operator(&peer->caller, "remove a node that is not their own", err);
    if (!member && !node->removed && (node->configured || !node->machine))
        return error_set(err, ERR_NODE_STATE,
                         "%s has no certificate, and the configuration file names it; take it out there, and "
                         "run `scontrol reconfigure`",
                         name);
    if (!member && peers_find_agent(controller, name))
        return error_set(
            err, ERR_NODE_STATE,
            "%s is the controller's own host; to keep jobs off it, drain it with `scontrol update`", name);
    return force || !core_node_is_busy(controller->core, name) ||
           error_set(err, ERR_BUSY,
                     "jobs run on %s; drain it and wait for them, or use `rota remove --force`", name);
}

void removal_dismiss_revoked(struct controller *controller)
{
    struct error why;
    error_fill(&why, ERR_NO_NODE, "this node was removed from the cluster");
    map_each (entry, peers_all(controller)) {
        struct peer *peer = entry->value;
        if (peer->remote && peer->remote->member && !members_find(controller, peer->remote->member))
            peer_dismiss(peer, &why);
    }
}

void removal_remove_node(struct controller *controller, const char *name)
{
    members_put(controller, name, NULL);
    core_node_disconnected(controller->core, name);
    core_node_removed(controller->core, clock_wall_ms(), name);
    /* A node that has not connected since a restore has no lease yet, and needs one that can run out. */
    const struct node *node = core_node_record(controller->core, name);
    if (node && node->removed && (node->restored || !node->machine))
        lease_timer_renew(controller, name, UINT32_MAX);
}

static bool remove_nodes(struct peer *peer, const struct node_removal *removal, struct error *err)
{
    struct controller *controller = peer->controller;
    AUTO_ARENA struct arena arena = { 0 };
    string_vector names = { 0 };
    if (!hostlist_expand(&arena, text_or(removal->nodes, ""), &names, err))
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
        removal_remove_node(controller, *name);
    }
    return true;
}

void removal_handle(struct peer *peer, const struct message *message)
{
    struct error err;
    if (!remove_nodes(peer, message->body, &err)) {
        peer_refuse(peer, &err);
        return;
    }
    peer_reply(peer, MSG_DONE, NULL);
    removal_dismiss_revoked(peer->controller);
}
