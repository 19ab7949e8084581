/* This file opens a relay's downward links, which are its branches, and handles their loss. */
#include "node/relay/state.h"

#include "node/common/step_keys.h"
#include "tls/tls_link.h"
#include "wire/blocking_link.h"

#include <unistd.h>

enum {
    MAX_REDIALS = 3
};

static void dial(struct branch *branch);

static const char *node_name(const struct branch *branch)
{
    return branch->relay->ticket->step.node_allocs.items[branch->node].node;
}

static const struct step_grant *grant_of(const struct branch *branch)
{
    const struct relay *relay = branch->relay;
    return relay->parts ? &relay->parts->parts.items[relay->joined.part_of_node.items[branch->node]].grant
                        : relay->grant;
}

static const struct job_step *step_of(const struct branch *branch)
{
    const struct relay *relay = branch->relay;
    return relay->parts ? &relay->joined.tickets.items[relay->joined.part_of_node.items[branch->node]]->step
                        : &relay->ticket->step;
}

void branch_close(struct branch *branch)
{
    dial_cancel(branch->dial);
    link_hang_up(branch->link);
    branch->dial = NULL;
    branch->link = NULL;
    buffer_free(&branch->unconfirmed);
    buffer_free(&branch->fence.blobs);
}

void branch_fail(struct branch *branch, enum stop_cause cause, const char *text)
{
    branch_close(branch);
    if (branch->has_ended)
        return;
    relay_fault(branch->relay, &(struct step_fault){ text, EXIT_FAILURE, cause });
    relay_end_branch(branch);
}

static void on_message(void *context, const struct message *message)
{
    struct branch *branch = context;
    branch->has_spoken = true;
    buffer_free(&branch->unconfirmed);
    relay_take_from_below(branch, message);
}

/* An agent that dies before it has handed a connection over takes the connection with it. Dialling again is
 * safe, because a node launches each step only once. Returns false if the branch must fail instead. */
static bool redial(struct branch *branch)
{
    if (branch->has_spoken || branch->relay->is_stopping || branch->redials == MAX_REDIALS)
        return false;
    branch->redials++;
    link_free(branch->link);
    branch->link = NULL;
    dial(branch);
    return true;
}

/* An agent sends its refusal without TLS, so over a network a refusal looks like a failed handshake. */
static void on_close(void *context, const struct error *cause)
{
    struct branch *branch = context;
    if ((!cause || cause->code == ERR_DISCONNECTED) && redial(branch))
        return;
    bool may_be_refused = !branch->has_spoken && cause && cause->code == ERR_PROTOCOL;
    AUTO_FREE char *text = xasprintf(
        "lost the step's %s %s: %s%s", branch->is_shepherd ? "shepherd on" : "link to", node_name(branch),
        cause ? cause->text : "it hung up", may_be_refused ? "; its agent's log may say why" : "");
    branch_fail(branch, branch->is_shepherd ? STOP_CANCEL : STOP_NODE_LOST, text);
}

static const struct link_handlers handlers = { on_message, on_close };

/* The ticket and its key cross a network only under TLS. */
static bool connect_remote(struct branch *branch, int fd, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct relay *relay = branch->relay;
    const struct step_grant *grant = grant_of(branch);
    struct tls **tls = relay->parts ? &branch->tls : &relay->tls_below;
    struct step_hello hello = { .wants_relay = true,
                                .run = { step_of(branch)->job, step_of(branch)->attempt },
                                .digest = tls_digest(&arena, grant->ticket),
                                .proof = step_key_for(&arena, grant->key, STEP_KEY_HELLO) };
    if (branch->is_shepherd)
        return error_set(err, ERR_SYSTEM, "its agent's socket is out of its owner's reach");
    if (!blocking_link_send(&(struct blocking_link){ .fd = fd }, MSG_STEP_HELLO, &hello, err))
        return false;
    if (!*tls)
        *tls = tls_for_step(false, step_key_for(&arena, grant->key, STEP_KEY_TLS));
    branch->link = tls_link_new(relay->base, *tls, fd, &handlers, branch);
    return true;
}

static bool connect_local(struct branch *branch, int fd, struct error *err)
{
    struct relay *relay = branch->relay;
    struct step_hello hello = { !branch->is_shepherd,
                                *grant_of(branch),
                                { step_of(branch)->job, step_of(branch)->attempt } };
    if (!blocking_link_send(&(struct blocking_link){ .fd = fd }, MSG_STEP_HELLO, &hello, err) ||
        (branch->is_shepherd && !mpi_provide(relay, fd, err)))
        return false;
    branch->link = link_new(relay->base, fd, &handlers, branch);
    return true;
}

static void on_dialled(void *context, int fd, bool is_network, const struct error *failure)
{
    struct branch *branch = context;
    struct error err;
    branch->dial = NULL;
    if (fd >= 0 && (is_network ? connect_remote(branch, fd, &err) : connect_local(branch, fd, &err))) {
        link_send_frames(branch->link, buffer_bytes(&branch->unconfirmed));
        link_pause(branch->link, branch->relay->is_paused);
        link_set_timeout(branch->link, branch->is_shepherd ? 0 : branch->relay->timeout_s);
        return;
    }
    if (fd >= 0)
        close(fd);
    if (fd >= 0 && redial(branch))
        return;
    AUTO_FREE char *text =
        xasprintf("cannot reach %s: %s", node_name(branch), (failure ? failure : &err)->text);
    branch_fail(branch, STOP_NODE_LOST, text);
}

static void dial(struct branch *branch)
{
    const struct relay *relay = branch->relay;
    branch->dial = dial_start(relay->base, relay->ticket->addresses.items[branch->node], on_dialled, branch);
}

void branch_open(struct relay *relay, uint32_t node, bool is_shepherd)
{
    struct branch *branch = &relay->branches.items[relay->branches.count++];
    *branch = (struct branch){ relay, node, is_shepherd };
    dial(branch);
    if (!is_shepherd)
        branch_send(branch, MSG_STEP_GRANT, grant_of(branch));
}

static bool is_unconfirmed(const struct branch *branch)
{
    return !branch->has_spoken && (branch->dial || branch->link);
}

void branch_send(struct branch *branch, enum message_kind kind, const void *body)
{
    if (branch->link)
        link_send(branch->link, kind, body);
    if (is_unconfirmed(branch))
        message_encode(kind, body, &branch->unconfirmed);
}

void branch_pass_on(struct branch *branch, const struct message *message)
{
    if (branch->link)
        link_pass_on(branch->link, message);
    if (is_unconfirmed(branch))
        message_wrap(message->kind, message->encoded, &branch->unconfirmed);
}

bool branch_leads_to(const struct branch *branch, uint32_t node)
{
    return branch->is_shepherd ? node == branch->node : tree_contains(branch->node, node);
}
