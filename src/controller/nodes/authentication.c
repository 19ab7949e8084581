#include "controller/nodes/authentication.h"

#include "controller/nodes/access.h"
#include "controller/nodes/enrolment.h"
#include "controller/nodes/hello.h"
#include "controller/nodes/members.h"
#include "controller/nodes/remote_peer.h"
#include "core/restore.h"
#include "os/clock.h"
#include "tls/tls_link.h"
#include "wire/agent_messages.h"

static bool has_newer_jobs(const struct controller *controller, const char *node,
                           const struct message *message)
{
    const struct agent_hello *hello = message->kind == MSG_HELLO ? message->body : NULL;
    for (size_t i = 0; hello && i < hello->runs.count; i++) {
        if (core_run_postdates_backup(controller->core, node, &hello->runs.items[i]))
            return true;
    }
    return false;
}

/* Checks the peer's certificate against the members. The code of the error matters to an agent: after
 * ERR_NO_CLUSTER it keeps its jobs running and tries again, and after ERR_NO_NODE it ends its jobs and
 * leaves. */
static bool identify(struct peer *peer, const struct message *message, struct error *err)
{
    struct subject subject;
    if (!tls_link_peer(peer->link, &peer->arena, &subject))
        return error_set(err, ERR_PERMISSION, "it has no certificate; join with `rota join`");
    peer->remote->is_controller_host = subject.role == ROLE_CONTROLLER_HOST;
    if (peer->remote->is_controller_host)
        return true;
    const struct member *member = members_find(peer->controller, subject.name);
    bool known = member && member->role == subject.role && member_has_key(member, subject.key);
    if (!known && has_newer_jobs(peer->controller, subject.name, message))
        return error_set(err, ERR_NO_CLUSTER,
                         "the cluster was restored from a backup that lacks the certificate of node %s; its "
                         "jobs run on, so join again with a new token from `rota token`",
                         subject.name);
    if (known && member->awaits_confirmation)
        return error_set(err, ERR_NO_CLUSTER,
                         "the cluster was restored from a backup, and node %s may have been removed since; "
                         "on the controller's host, run `rota confirm %s`",
                         subject.name, subject.name);
    if (known && !members_check_owner(peer->controller, member->owner, err))
        return false;
    if (!known || subject.expires_ms + 1000 < clock_wall_ms()) {
        error_fill(err, known ? ERR_PERMISSION : ERR_NO_NODE,
                   "the certificate of node %s %s; join again with a new token from `rota token`",
                   subject.name, known ? "has expired" : "is revoked");
        return false;
    }
    peer->remote->member = subject.name;

    peer->remote->renew_ms = tls_bytes_equal(member->key, subject.key) ? member->renew_ms : 0;
    return true;
}

void authentication_handle(struct peer *peer, const struct message *message)
{
    struct error err;
    if (peer->remote->ignored)
        return;
    if (message->kind == MSG_ENROL) {
        enrolment_handle(peer, message);
        return;
    }
    if (!identify(peer, message, &err)) {
        peer_dismiss(peer, &err);
    } else if (message->kind == MSG_HELLO) {
        remote_peer_set_kind(peer, REMOTE_AGENT);
        hello_handle(peer, message);
    } else if (message->kind == MSG_SPEAK_FOR) {
        remote_peer_set_kind(peer, REMOTE_COMMAND);
        access_speak_for(peer, members_of(peer), message->body);
    } else {
        error_fill(&err, ERR_PROTOCOL, "it began with a message of kind %u", message->kind);
        peer_dismiss(peer, &err);
    }
}
