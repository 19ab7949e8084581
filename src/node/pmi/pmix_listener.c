/* A PMIx server costs 25 ms and 8 MB to start, and most steps never use one. So the relay itself listens at
 * the port that the ranks are given. When the first rank connects, the relay starts rota-pmix and hands it
 * the listening socket. */
#include "node/pmi/host.h"

#include "node/pmi/address.h"
#include "node/pmi/caller.h"
#include "os/files.h"
#include "os/program.h"
#include "os/spawn.h"
#include "wire/link.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static bool find_program(struct pmi *pmi, struct error *err)
{
    if (!pmi->listener.program)
        pmi->listener.program = program_helper_path(&pmi->arena, "rota-pmix");
    return access(pmi->listener.program, F_OK) == 0 || errno != ENOENT ||
           error_set(
               err, ERR_UNSUPPORTED,
               "rota on %s was built without PMIx; use mpirun, or install libpmix-dev and build rota again",
               pmi->world.nodes.items[pmi->world.node]);
}

static void answer(struct pmi *pmi, const struct pmi_note *call)
{
    link_send(pmi->listener.server, MSG_PMIX_ANSWER, &(struct pmi_note){ .call = call->call });
}

static void on_rank_message(struct pmi *pmi, enum message_kind kind, const struct pmi_note *note)
{
    struct rank_state *state = rank_states_find(&pmi->rank_states, note->rank);
    if (!state)
        return;
    if (kind != MSG_PMIX_ABORT)
        pmi_set_inside(pmi, state, kind == MSG_PMIX_JOINED);
    else
        pmi_abort_for_rank(pmi, note->rank, note->status, note->data.data);
    if (kind != MSG_PMIX_JOINED)
        answer(pmi, note);
}

static void on_server_message(void *context, const struct message *message)
{
    struct pmi *pmi = context;
    enum message_kind kind = message->kind;
    if (!message->body || message_codec(kind)->type != &pmi_note_type)
        return;
    AUTO_ARENA struct arena arena = { 0 };
    struct pmi_note *note = message->body;
    /* The data of these notes is text, and needs a terminating NUL. */
    if (kind == MSG_PMIX_ABORT || kind == MSG_PMIX_FAILED)
        note->data.data = arena_copy(&arena, text_or(note->data.data, ""), note->data.size);

    if (kind == MSG_PMIX_JOINED || kind == MSG_PMIX_LEFT || kind == MSG_PMIX_ABORT)
        on_rank_message(pmi, kind, note);
    else if (kind == MSG_PMIX_FENCE)
        pmi_enter_fence(pmi, kind, note);
    else if (kind == MSG_PMIX_FAILED)
        pmi_abort(pmi, 1, "the PMIx server on %s failed: %s", pmi->world.nodes.items[pmi->world.node],
                  note->data.data);
    else
        pmi_send(pmi, kind, note);
}

static void on_server_gone(void *context, const struct error *cause)
{
    (void)cause;
    struct pmi *pmi = context;
    link_free(pmi->listener.server);
    pmi->listener.server = NULL;
    vector_each (state, &pmi->rank_states.states) {
        if (!state->wait_status.set && (state->is_inside || !state->has_joined))
            pmi_abort(pmi, 1, "the PMIx server on %s was killed; if memory ran out, ask for more",
                      pmi->world.nodes.items[pmi->world.node]);
    }
}

static const struct link_handlers server_handlers = { on_server_message, on_server_gone };

static bool spawn_server(struct pmi *pmi, const char *path, int link_fd, int listener_fd, struct error *err)
{
    const char *words[] = { path, "3", "4", NULL }; /* The numbers of the two descriptors in the child. */
    /* Signals sent to the whole step are meant for the ranks, which may need the server in order to shut
     * down. */
    pid_t pid = spawn(
        &(struct spawn){ words, SPAWN_FDS(SPAWN_INHERIT, SPAWN_INHERIT, SPAWN_INHERIT, link_fd, listener_fd),
                         .signals = SPAWN_BLOCK_SIGNALS },
        err);
    pmi->listener.server_pid = MAX(pid, 0);
    return pid > 0;
}

static int take_listener(struct pmix_listener *listener)
{
    int fd = event_get_fd(listener->on_connect);
    event_free(listener->on_connect);
    listener->on_connect = NULL;
    return fd;
}

static bool try_to_start_server(struct pmi *pmi, int listener_fd, struct error *err)
{
    int ends[2];
    if (!find_program(pmi, err) || !pmi_make_scratch(pmi, err))
        return false;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(err, "cannot make a socket for the PMIx server");
    AUTO_CLOSE int theirs = ends[1];
    if (!spawn_server(pmi, pmi->listener.program, theirs, listener_fd, err)) {
        close(ends[0]);
        return false;
    }
    pmi->listener.server = link_new(pmi->base, ends[0], &server_handlers, pmi);
    link_send(pmi->listener.server, MSG_PMIX_WORLD, &pmi->world);
    return true;
}

static void start_server(struct pmi *pmi)
{
    AUTO_CLOSE int listener_fd = take_listener(&pmi->listener);
    struct error err;
    if (!try_to_start_server(pmi, listener_fd, &err))
        pmi_abort(pmi, 1, "%s", err.text);
}

/* If rota-pmix is not installed, a rank's connection ends the step. Another user's connection must not end
 * it. */
static void on_connection(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    if (!find_program(context, &(struct error){ 0 })) {
        AUTO_CLOSE int caller = accept4(fd, NULL, NULL, SOCK_CLOEXEC);
        if (caller < 0 || caller_is_other_user(caller))
            return;
    }
    start_server(context);
}

bool pmix_listener_open(struct pmi *pmi, struct error *err)
{
    if (pmi->mode == MPI_MODE_PMIX && !find_program(pmi, err))
        return false;
    int fd = pmix_address_listen(&pmi->listener.port);
    if (fd < 0) {
        /* A node with no loopback network can still run every step that does not ask for PMIx. */
        return pmi->mode == MPI_MODE_AUTO || error_errno(err, "cannot listen on 127.0.0.1 for PMIx");
    }
    pmi->listener.on_connect = event_new(pmi->base, fd, EV_READ | EV_PERSIST, on_connection, pmi);
    event_add(pmi->listener.on_connect, NULL);
    return true;
}

void pmix_listener_deliver(struct pmi *pmi, enum message_kind kind, const struct pmi_note *note)
{
    if (pmi->listener.on_connect)
        start_server(pmi);
    if (pmi->listener.server)
        link_send(pmi->listener.server, kind, note);
}

void pmix_listener_close(struct pmi *pmi)
{
    struct pmix_listener *listener = &pmi->listener;
    if (listener->on_connect)
        close(take_listener(listener));
    link_free(listener->server);
    /* The server is killed only while it is still this process's child, because its pid may otherwise have
     * been reused. */
    if (listener->server_pid && !spawn_await(listener->server_pid, 0, NULL))
        spawn_kill(listener->server_pid, NULL);
}
