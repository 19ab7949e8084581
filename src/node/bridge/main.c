/* rota-bridge DIR carries one command's connection, which is its stdin, to the controller of a shared folder
 * on another host. It proves its identity with a key in that folder, which only the folder's owner can read.
 *
 * The program exits with 0 once it has reached the controller, and leaves a child to pass the messages on. */
#include "cluster/cluster_claim.h"
#include "uplink/membership.h"
#include "wire/trust_messages.h"
#include "wire/unix_socket.h"

#include <event2/event.h>
#include <signal.h>
#include <unistd.h>

enum {
    DIAL_TIMEOUT_S = 5
};

struct bridge {
    struct event_base *base;
    struct link *command, *controller;
};

static void on_dial_over(void *context, int fd, int failure)
{
    (void)failure;
    *(int *)context = fd;
}

/* Returns a socket that is connected to the first address that answers, or -1. */
static int dial(struct arena *arena, const string_vector *addresses)
{
    endpoint_vector endpoints = { 0 };
    vector_each (address, addresses)
        tcp_resolve(arena, *address, &endpoints, &(struct error){ 0 });
    struct event_base *base = event_base_new();
    int fd = -1;
    for (size_t i = 0; fd < 0 && i < endpoints.count; i++) {
        tcp_dial(base, &endpoints.items[i], DIAL_TIMEOUT_S, on_dial_over, &fd);
        event_base_dispatch(base);
    }
    event_base_free(base);
    return fd;
}

/* A command has one request at a time, so the next is read only after the reply. */
static void on_request(void *context, const struct message *message)
{
    struct bridge *bridge = context;
    link_pause(bridge->command, true);
    link_pass_on(bridge->controller, message);
}

static void on_reply(void *context, const struct message *message)
{
    struct bridge *bridge = context;
    link_pass_on(bridge->command, message);
    link_pause(bridge->command, false);
}

static void on_close(void *context, const struct error *cause)
{
    (void)cause;
    event_base_loopbreak(((struct bridge *)context)->base);
}

static void pass_messages(const struct tls *tls, int fd, const struct credentials *caller)
{
    static const struct link_handlers from_command = { on_request, on_close },
                                      from_controller = { on_reply, on_close };
    struct bridge bridge = { event_base_new() };
    evutil_make_socket_nonblocking(STDIN_FILENO);
    bridge.command = link_new(bridge.base, STDIN_FILENO, &from_command, &bridge);
    bridge.controller = tls_link_new(bridge.base, tls, fd, &from_controller, &bridge);
    link_send(bridge.controller, MSG_SPEAK_FOR,
              &(struct user_ids){ caller->uid, caller->gid, caller->groups });
    event_base_dispatch(bridge.base);
    /* A deliberate close tells the controller that the command has ended, and not just the link to it. */
    link_hang_up(bridge.controller);
    link_free(bridge.command);
    link_free_loop(bridge.base);
}

int main(int argc, char **argv)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error ignored;
    struct credentials caller;
    struct membership membership;
    if (argc != 2 || !unix_socket_peer(STDIN_FILENO, &arena, &caller, &ignored))
        return 2;
    signal(SIGPIPE, SIG_IGN);
    int fd = membership_open(&membership, cluster_bridge_dir(&arena, argv[1]), &ignored)
                 ? dial(&arena, &membership.controllers)
                 : -1;
    pid_t child = fd < 0 ? -1 : fork();
    if (!child)
        pass_messages(membership.tls, fd, &caller);
    membership_close(&membership);
    return child < 0;
}
