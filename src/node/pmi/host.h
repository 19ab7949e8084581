/* host.h: the state of the relay's side of PMI, which the files that serve each protocol share. */
#pragma once

#include "node/pmi/pmi.h"
#include "node/pmi/rank_states.h"
#include "node/pmi/server.h"
#include "wire/message.h"

#include <event2/event.h>

/* The relay's end of a rank's PMI_FD. */
struct pmi_socket {
    struct pmi *pmi;
    struct event *readable; /* NULL unless the socket is open. */
};

/* The port at which ranks expect a PMIx server, and the server itself once a rank has connected. */
struct pmix_listener {
    struct event *on_connect; /* NULL if there is no listening socket, or the server has taken it over. */
    uint16_t port;
    const char *program;
    pid_t server_pid;
    struct link *server;
};

struct pmi {
    struct arena arena;
    struct event_base *base;
    struct pmi_tree tree;
    struct pmi_world world;
    enum mpi_mode mode;
    uint64_t nonce; /* This is the nonce of struct pmi_step. */
    bool has_scratch, has_aborted;

    struct rank_states rank_states;
    bool in_fence;
    enum message_kind fence_kind;
    uint64_t fence_call;
    struct timer *fence_timer;

    struct pmi_server *server;  /* NULL if PMI_FD is not offered. */
    struct pmi_socket *sockets; /* One socket for each entry of `rank_states`, in the same order. */
    struct pmix_listener listener;
};

/* pmi.c */
void pmi_abort(struct pmi *pmi, int exit_code, const char *format, ...) PRINTF_LIKE(3, 4);
void pmi_abort_for_rank(struct pmi *pmi, uint32_t rank, int exit_code, const char *message);
void pmi_set_inside(struct pmi *pmi, struct rank_state *state, bool inside);
void pmi_enter_fence(struct pmi *pmi, enum message_kind kind, const struct pmi_note *note);
bool pmi_make_scratch(struct pmi *pmi, struct error *err);
void pmi_send(struct pmi *pmi, enum message_kind kind, const struct pmi_note *note);

/* sockets.c */
void pmi_sockets_start(struct pmi *pmi);
/* Returns the rank's end of a new socket, or -1. */
int pmi_socket_open(struct pmi *pmi, size_t local, struct error *err);
/* Serves the rank's last requests, and closes its socket. */
void pmi_socket_finish(struct pmi *pmi, size_t local);
void pmi_sockets_stop(struct pmi *pmi);

/* pmix_listener.c */
bool pmix_listener_open(struct pmi *pmi, struct error *err);
/* Sends a note to the PMIx server, and starts the server first if it is not running. */
void pmix_listener_deliver(struct pmi *pmi, enum message_kind kind, const struct pmi_note *note);
void pmix_listener_close(struct pmi *pmi);
