#include "controller/nodes/enrolment.h"

#include "base/duration.h"
#include "controller/loop/reply.h"
#include "controller/loop/store_health.h"
#include "controller/nodes/lease_timer.h"
#include "controller/nodes/members.h"
#include "controller/nodes/remote_peer.h"
#include "controller/nodes/removal.h"
#include "controller/nodes/tls_listener.h"
#include "core/node_events.h"
#include "core/restore.h"
#include "os/clock.h"
#include "os/log.h"
#include "tls/certificate.h"
#include "tls/token.h"
#include "wire/tcp_socket.h"

#include <unistd.h>

enum {
    MAX_TOKEN_LIFE_S = 366 * 24 * 3600,
    /* An expired token is kept for this long, so that its holder is told "expired" rather than "unknown". */
    EXPIRED_TOKEN_KEPT_MS = 24 * 3600 * 1000,
    /* These two limits bound what an ordinary user can make the controller keep. */
    MAX_TOKENS_PER_USER = 1000,
    MAX_NODES_PER_USER = 1000,
};

static enum key_type cluster_key_type(const struct controller *controller)
{
    return key_type_of(members_authority(controller)->private_key);
}

static bool is_owned_by(const struct user_ids *owner, uint32_t uid)
{
    return owner && owner->uid == uid;
}

/* Drops the tokens that expired long ago. With `revoke`, also drops the caller's tokens, or every token if
 * the caller is an operator. Returns how many of the caller's tokens are left. */
static size_t sweep_tokens(struct peer *peer, bool revoke)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector to_drop = { 0 };
    size_t left = 0;
    int64_t now_ms = clock_wall_ms();
    map_each (entry, members_join_tokens(peer->controller)) {
        const struct join_token *join_token = entry->value;
        bool own = is_owned_by(join_token->owner, peer->caller.uid);
        if ((revoke && (own || peer->caller.is_operator)) ||
            join_token->expires_ms + EXPIRED_TOKEN_KEPT_MS < now_ms)
            arena_push(&arena, &to_drop, arena_copy(&arena, entry->key, entry->key_size));
        else
            left += own;
    }
    vector_each (key, &to_drop)
        members_put_join_token(peer->controller, *key, NULL);
    return left;
}

static bool check_token_request(struct peer *peer, const struct token_request *request, struct error *err)
{
    const struct controller *controller = peer->controller;
    const struct join_token *terms = &request->terms;
    if (!controller->tls_listener)
        return error_set(err, ERR_DISABLED,
                         "the cluster is not open to other hosts; run `rota up --listen ADDRESS` first");
    /* Without this check, an intruder on a node could get a token with which to come back. */
    if (peer_is_from_member(peer) && (!members_of(peer) || members_of(peer)->trust < TRUST_ADMINS))
        return error_set(err, ERR_PERMISSION,
                         "this node may not ask for tokens; run `rota token` on the controller's host");
    if (request->life_s <= 0 || request->life_s > MAX_TOKEN_LIFE_S || terms->trust > TRUST_ADMINS)
        return error_set(err, ERR_INVALID,
                         "a token lasts from a second to a year; give --lifetime in that range");
    if (terms->trust != TRUST_BY_ROLE && (geteuid() != 0 || !members_caller_owns_cluster(&peer->caller)))
        return error_set(err, ERR_PERMISSION, "a user's nodes speak for that user alone; leave out --trust");
    if (peer->caller.uid && !members_check_owner(controller, &(struct user_ids){ peer->caller.uid }, err))
        return false;
    if (terms->node && !node_name_check(terms->node, err))
        return false;
    return sweep_tokens(peer, false) < MAX_TOKENS_PER_USER || members_caller_owns_cluster(&peer->caller) ||
           error_set(err, ERR_TOO_LARGE, "you have %d tokens already; clear them with `rota token --revoke`",
                     MAX_TOKENS_PER_USER);
}

static bool choose_addresses(const struct tls_listener *tls_listener, const char *asked, struct arena *arena,
                             string_vector *addresses, struct error *err)
{
    const char *host;
    uint16_t port;
    if (!asked) {
        *addresses = *tls_listener_addresses(tls_listener);
        return true;
    }
    if (!tcp_address_parse(arena, asked, &host, &port, err))
        return false;
    arena_push(arena, addresses,
               tcp_address_format(arena, *host ? host : tls_listener_host(tls_listener), port));
    return true;
}

void enrolment_handle_make_token(struct peer *peer, const struct message *message)
{
    struct controller *controller = peer->controller;
    const struct token_request *request = message->body;
    const struct caller *caller = &peer->caller;
    AUTO_ARENA struct arena arena = { 0 };
    struct token token = { 0 };
    struct error err;
    if (!check_token_request(peer, request, &err) ||
        !choose_addresses(controller->tls_listener, request->address, &arena, &token.addresses, &err)) {
        peer_refuse(peer, &err);
        return;
    }
    /* A node that serves everyone is handed root's jobs, so only root's tokens may add such a node. An
     * operator's tokens may not. */
    struct user_ids owner = { caller->uid, caller->gid, caller->groups };
    struct join_token join_token = request->terms;
    join_token.expires_ms = clock_wall_ms() + 1000 * request->life_s;
    join_token.awaits_confirmation = false;
    join_token.owner = caller->uid == 0 ? NULL : &owner;
    token.secret = tls_random(&arena, TOKEN_SECRET_BYTES);
    token.authority_digest = tls_digest(&arena, members_authority(controller)->certificate);
    token.key_type = cluster_key_type(controller);
    members_put_join_token(controller, token_key(&arena, token.secret), &join_token);
    log_info("user %u made a token that lasts %s", caller->uid, duration_text(request->life_s).text);
    peer_reply(peer, MSG_TOKEN, &(struct token_reply){ token_format(&arena, &token) });
}

void enrolment_handle_revoke_tokens(struct peer *peer, const struct message *message)
{
    (void)message;
    sweep_tokens(peer, true);
    log_info("user %u revoked tokens", peer->caller.uid);
    peer_reply(peer, MSG_DONE, NULL);
}

static bool check_join_token(const struct join_token *join_token, const struct enrolment *enrolment,
                             enum key_type key_type, struct error *err)
{
    if (!join_token)
        return error_set(err, ERR_PERMISSION,
                         "the token is wrong, used up or revoked; get a new one from `rota token`");
    if (join_token->expires_ms < clock_wall_ms())
        return error_set(err, ERR_PERMISSION, "the token has expired; get a new one from `rota token`");
    if (join_token->awaits_confirmation)
        return error_set(err, ERR_PERMISSION,
                         "the cluster was restored from a backup, and the token may have been revoked since; "
                         "get a new one from `rota token`, or have it confirmed with `rota confirm`");
    if (enrolment->role > ROLE_LOGIN || !key_is_public(enrolment->key, key_type))
        return error_set(err, ERR_PROTOCOL, "the request to join is malformed; use rota " ROTA_VERSION);
    if (join_token->login_only && enrolment->role != ROLE_LOGIN)
        return error_set(err, ERR_PERMISSION, "the token is for login nodes; add --login");
    if (join_token->node && !text_equal(join_token->node, enrolment->node))
        return error_set(err, ERR_PERMISSION, "the token is for one node; add --name %s", join_token->node);
    /* Root may not join a user's own cluster, since root would then run whatever that user's controller sent.
     */
    uint32_t uid = enrolment->agent.uid, wanted = geteuid()           ? geteuid()
                                                  : join_token->owner ? join_token->owner->uid
                                                                      : uid;
    if (uid != wanted && (uid != 0 || geteuid() != 0))
        return error_set(err, ERR_PERMISSION, "the token is user %u's; run `rota join` as that user", wanted);
    return node_name_check(text_or(enrolment->node, ""), err);
}

static size_t count_nodes_of(const struct controller *controller, uint32_t uid)
{
    size_t count = 0;
    map_each (entry, members_all(controller))
        count += is_owned_by(((const struct member *)entry->value)->owner, uid);
    return count;
}

/* A machine that was wiped may join under its old name again, but only once no job can still be running under
 * that name. */
static bool check_name_free(const struct controller *controller, const struct join_token *join_token,
                            const struct member *member, struct error *err)
{
    const char *name = member->name;
    const struct member *earlier = members_find(controller, name);
    const struct node *node = core_node_record(controller->core, name);
    bool own = earlier && member->owner && is_owned_by(earlier->owner, member->owner->uid);
    bool is_user_node = join_token->owner && geteuid() == 0;
    bool is_controllers_own = !earlier && node && node->machine && !node->removed;
    if (peers_find_agent(controller, name) || is_controllers_own ||
        (is_user_node && (earlier || node) && !own) || (node && member->role == ROLE_LOGIN))
        return error_set(
            err, ERR_BUSY,
            "the cluster has a node %s already; choose another name with --name, or `rota remove` that one",
            name);
    if (core_node_is_busy(controller->core, name) && !core_node_may_have_newer_jobs(controller->core, name))
        return error_set(
            err, ERR_BUSY,
            "jobs may still be running on the earlier node %s; try again when its lease has run out", name);
    return !is_user_node || own || count_nodes_of(controller, join_token->owner->uid) < MAX_NODES_PER_USER ||
           error_set(err, ERR_TOO_LARGE, "you have %d nodes already; `rota remove` some", MAX_NODES_PER_USER);
}

/* Replies with a new certificate, and stores the member. Renewal is due after a third of the certificate's
 * life, so a node can be switched off for two thirds of that life and still come back. */
static void certify(struct peer *peer, struct member member)
{
    struct controller *controller = peer->controller;
    const struct authority *authority = members_authority(controller);
    AUTO_ARENA struct arena arena = { 0 };
    int64_t now_ms = clock_wall_ms(),
            life_ms = core_config(controller->core)->certificate_life_s * INT64_C(1000);
    member.renew_ms = now_ms + life_ms / 3;
    member.expires_ms = now_ms + life_ms;
    struct subject subject = { member.name, member.role, member.key, member.expires_ms };
    peer_reply(peer, MSG_CERTIFICATE,
               &(struct certificate_reply){ authority_certify(&arena, authority, &subject, now_ms),
                                            authority->certificate });
    peer->remote->renew_ms = member.renew_ms;
    members_put(controller, member.name, &member);
}

static bool enrol(struct peer *peer, const struct enrolment *enrolment, struct error *err)
{
    struct controller *controller = peer->controller;
    AUTO_ARENA struct arena arena = { 0 };
    const char *key = token_key(&arena, enrolment->secret);
    const struct join_token *join_token = map_get_text(members_join_tokens(controller), key);
    if (!check_join_token(join_token, enrolment, cluster_key_type(controller), err) ||
        !store_health_check(controller, err))
        return false;
    struct member member = {
        .name = enrolment->node,
        .role = enrolment->role,
        .trust = join_token->trust,
        .owner = join_token->owner || !enrolment->agent.uid ? join_token->owner : &enrolment->agent,
        .key = enrolment->key,
        .joined_from = peer->address,
    };
    if (member.owner)
        member.trust =
            geteuid() == 0 ? MIN(member.trust ? member.trust : TRUST_USERS, TRUST_USERS) : TRUST_ADMINS;
    else if (member.trust == TRUST_BY_ROLE)
        member.trust = member.role == ROLE_LOGIN ? TRUST_ADMINS : TRUST_USERS;
    if (!members_check_owner(controller, member.owner, err) ||
        !check_name_free(controller, join_token, &member, err))
        return false;
    /* The earlier machine of this name is about to lose its certificate, so the new machine need not wait for
     * the earlier one's lease to run out. */
    if (!core_node_is_busy(controller->core, member.name))
        core_node_leaving(controller->core, clock_wall_ms(), member.name, (struct maybe){ 0 });
    if (members_find(controller, member.name)) {
        members_put(controller, member.name, NULL);
        removal_dismiss_revoked(controller);
    }
    log_info("%s node %s has joined from %s", role_name(member.role), member.name, member.joined_from);
    certify(peer, member);
    lease_timer_renew(controller, member.name, UINT32_MAX);
    if (join_token->single_use)
        members_put_join_token(controller, key, NULL);
    return true;
}

void enrolment_handle(struct peer *peer, const struct message *message)
{
    struct error err;
    if (enrol(peer, message->body, &err))
        remote_peer_ignore(peer);
    else
        peer_dismiss(peer, &err);
}

void enrolment_prompt_renewal(struct peer *peer)
{
    if (peer_is_from_member(peer) && clock_wall_ms() >= peer->remote->renew_ms &&
        !store_health_error(peer->controller))
        peer_reply(peer, MSG_RENEWAL_DUE, NULL);
}

void enrolment_handle_renew(struct peer *peer, const struct message *message)
{
    const struct renewal *renewal = message->body;
    const struct member *present = members_of(peer);
    if (!present || clock_wall_ms() < peer->remote->renew_ms ||
        !key_is_public(renewal->next_key, cluster_key_type(peer->controller)) ||
        !member_has_key(present, renewal->present_key))
        return;
    struct member member = *present;
    member.earlier_key = renewal->present_key;
    member.key = renewal->next_key;
    log_info("renewed the certificate of node %s", peer->node);
    certify(peer, member);
}
