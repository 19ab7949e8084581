#include "controller/nodes/access.h"

#include "controller/loop/reply.h"
#include "controller/nodes/group_check.h"
#include "controller/nodes/members.h"
#include "controller/nodes/remote_peer.h"
#include "core/node_events.h"
#include "wire/request_traits.h"

#include <unistd.h>

void access_speak_for(struct peer *peer, const struct member *member, const struct user_ids *user)
{
    /* On a node that a user has joined, that user has the groups that they had when they made the join token.
     */
    if (member && member->owner && (user->uid == member->owner->uid || user->uid == 0))
        user = member->owner;
    user = record_copy(&peer->arena, &user_ids_type, user);
    peer->caller = (struct caller){ .uid = user->uid, .gid = user->gid, .groups = user->groups };
    peer->sender_uid = user->uid;
}

static bool is_trusted(const struct peer *peer)
{
    const struct member *member = members_of(peer);
    return !peer_is_from_member(peer) || (member && member->trust == TRUST_ADMINS);
}

static bool is_admin(const struct config *config, const struct caller *caller)
{
    return caller->uid == 0 || caller->uid == geteuid() ||
           u32s_contain(&config->operator_uids, caller->uid) ||
           caller_find_group(caller, &config->operator_gids).set;
}

static bool check_believed(const struct peer *peer, const struct member *member, struct error *err)
{
    uint32_t uid = peer->sender_uid;
    /* To setuid and setgid, UINT32_MAX means "change nothing", so a job with that id would stay root's. */
    if (uid == UINT32_MAX || peer->caller.gid == UINT32_MAX)
        return error_set(err, ERR_PERMISSION,
                         "the controller's host does not know user %u, and so cannot vouch for a system "
                         "group; add the user there",
                         uid);
    enum trust needed = uid == 0 ? TRUST_ADMINS : TRUST_USERS;
    return member->trust >= needed || core_node_has_job_of(peer->controller->core, member->name, uid) ||
           error_set(err, ERR_PERMISSION,
                     "node %s is not trusted to act for %s; use the controller's host or a login node, or "
                     "join this one with a token from `rota token --trust=%s`",
                     member->name, uid ? "users who have no job there" : "root", trust_name(needed));
}

/* Site scripts and health checks run as root, and may drain or resume the node that they run on. */
static bool is_about_own_node(const struct peer *peer, const struct member *member,
                              const struct message *message)
{
    const struct node_command *command = message->body;
    return message->kind == MSG_NODE_COMMAND && peer->sender_uid == 0 &&
           text_equal(command->nodes, member->name);
}

/* Checks a command that comes through a member. A caller whom the controller does not believe may still make
 * the requests that are open to anyone, and counts as no user at all. */
static bool check_sender(struct peer *peer, const struct member *member, const struct message *message,
                         struct error *err)
{
    if (!member)
        return error_set(err, ERR_PERMISSION, "this node was removed from the cluster");
    if (member->owner && peer->sender_uid != member->owner->uid)
        return error_set(err, ERR_PERMISSION, "node %s speaks for user %u alone; use another", member->name,
                         member->owner->uid);
    bool believed = check_believed(peer, member, err);
    peer->caller.uid = believed ? peer->sender_uid : UINT32_MAX;
    return believed || request_traits_of(message->kind)->access == ACCESS_ANYONE ||
           is_about_own_node(peer, member, message);
}

bool access_is_about_own_node(const struct peer *peer, const struct message *message)
{
    return !is_trusted(peer) && members_of(peer) && is_about_own_node(peer, members_of(peer), message);
}

static bool check_rights(struct peer *peer, const struct message *message, const u32_vector *listed_groups,
                         struct error *err)
{
    struct caller *caller = &peer->caller;
    const struct config *config = core_config(peer->controller->core);
    if (peer_is_from_member(peer) && !check_sender(peer, members_of(peer), message, err))
        return false;
    caller->is_operator = is_trusted(peer) && is_admin(config, caller);
    /* The groups that this host lists count too. A node could leave an operators' group out, and a job could
     * take that group up again with newgrp. */
    const struct caller listed = { caller->uid, caller->gid, *listed_groups };
    caller->is_operator_elsewhere =
        !is_trusted(peer) && (is_admin(config, caller) || is_admin(config, &listed));
    /* Root may administer a user's cluster, but may not submit to it, because root's jobs would run as that
     * user. */
    bool served =
        geteuid() == 0 || caller->uid == geteuid() || (caller->uid == 0 && message->kind != MSG_SUBMIT);
    return served || error_set(err, ERR_PERMISSION,
                               "this cluster serves user %u alone; start your own with `rota up`", geteuid());
}

static void decide(struct peer *peer, const struct checked_request *request)
{
    struct error err;
    if (check_rights(peer, &request->message, &request->listed_groups, &err))
        request->proceed(peer, &request->message);
    else
        peer_refuse(peer, &err);
}

/* Groups are looked up only where they matter, so that other requests go on while a directory server hangs.
 */
static bool groups_matter(const struct peer *peer, const struct message *message)
{
    const struct caller *caller = &peer->caller;
    request_test *uses_groups = request_traits_of(message->kind)->uses_groups;
    return geteuid() == 0 && caller->uid != 0 &&
           ((uses_groups && uses_groups(message->body)) ||
            caller_find_group(caller, &core_config(peer->controller->core)->operator_gids).set);
}

void access_check_then(struct peer *peer, const struct message *message, request_handler *proceed)
{
    const struct checked_request request = { *message, proceed };
    if (!is_trusted(peer) || groups_matter(peer, message))
        group_check_then(peer, is_trusted(peer), request, decide);
    else
        decide(peer, &request);
}
