/* This file carries PMI-1 and PMI-2 between the ranks' sockets and the server. */
#include "node/pmi/host.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_BYTES = 4096,
    MAX_FINAL_READS = 64 /* A child of the rank could go on writing for ever. */
};

static void hang_up(struct pmi_socket *socket)
{
    if (!socket->readable)
        return;
    int fd = event_get_fd(socket->readable);
    event_free(socket->readable);
    socket->readable = NULL;
    close(fd);
}

/* A program that does not use MPI may write to the descriptor by mistake, so the step is aborted only for a
 * rank that has joined the world. */
static void disconnect(struct pmi *pmi, size_t local, const char *reason)
{
    const struct rank_state *state = &pmi->rank_states.states.items[local];
    hang_up(&pmi->sockets[local]);
    if (state->is_inside)
        pmi_abort(pmi, 1, "rank %u broke the PMI protocol: %s", state->rank, reason);
}

/* A rank should wait for each reply before it asks again. So a rank whose socket fills up is disconnected,
 * and replies are never queued. */
static void send_reply(void *context, size_t local, struct bytes reply)
{
    struct pmi *pmi = context;
    const struct event *readable = pmi->sockets[local].readable;
    if (!readable)
        return;
    ssize_t sent = send(event_get_fd(readable), reply.data, reply.size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0 ? errno == EAGAIN : (size_t)sent < reply.size)
        disconnect(pmi, local, "it does not read its replies");
}

static void set_inside(void *context, size_t local, bool inside)
{
    struct pmi *pmi = context;
    pmi_set_inside(pmi, &pmi->rank_states.states.items[local], inside);
}

static void enter_fence(void *context, struct bytes unshared)
{
    pmi_enter_fence(context, MSG_PMI_KEYS, &(struct pmi_note){ .data = unshared });
}

static void abort_world(void *context, size_t local, int exit_code, const char *message)
{
    struct pmi *pmi = context;
    pmi_abort_for_rank(pmi, pmi->rank_states.states.items[local].rank, exit_code, message);
}

/* Returns false once there is nothing more to read. */
static bool serve(struct pmi_socket *socket)
{
    if (!socket->readable)
        return false;
    struct pmi *pmi = socket->pmi;
    size_t local = (size_t)(socket - pmi->sockets);
    char input[READ_BYTES];
    struct error err;
    ssize_t size = recv(event_get_fd(socket->readable), input, sizeof input, MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN))
        hang_up(socket);
    else if (size > 0 && !pmi_server_feed(pmi->server, local, (struct bytes){ input, (size_t)size }, &err))
        disconnect(pmi, local, err.text);
    return size > 0;
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    serve(context);
}

void pmi_sockets_start(struct pmi *pmi)
{
    struct pmi_effects effects = { pmi, send_reply, set_inside, enter_fence, abort_world };
    pmi->server = pmi_server_new(&pmi->world, &effects);
    pmi->sockets = arena_alloc(&pmi->arena, pmi->rank_states.states.count * sizeof *pmi->sockets);
}

int pmi_socket_open(struct pmi *pmi, size_t local, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        error_fill_errno(err, "cannot make a socket for PMI");
        return -1;
    }
    struct pmi_socket *socket = &pmi->sockets[local];
    hang_up(socket); /* A relay that dials its shepherd again prepares each rank again. */
    *socket =
        (struct pmi_socket){ pmi, event_new(pmi->base, ends[0], EV_READ | EV_PERSIST, on_readable, socket) };
    event_add(socket->readable, NULL);
    return ends[1];
}

void pmi_socket_finish(struct pmi *pmi, size_t local)
{
    for (int reads = 0; reads < MAX_FINAL_READS && serve(&pmi->sockets[local]); reads++)
        continue;
    hang_up(&pmi->sockets[local]);
}

void pmi_sockets_stop(struct pmi *pmi)
{
    for (size_t i = 0; pmi->server && i < pmi->rank_states.states.count; i++)
        hang_up(&pmi->sockets[i]);
    pmi_server_free(pmi->server);
}
