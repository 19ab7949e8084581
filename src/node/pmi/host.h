/* host.h: the relay's side of PMI, shared by the files that serve each protocol. */
#pragma once

#include "node/pmi/pmi.h"
#include "node/pmi/rank_states.h"
#include "node/pmi/server.h"
#include "wire/message.h"

#include <event2/event.h>

/* Our end of a rank's PMI_FD. */
struct pmi_socket {
    struct pmi *pmi;
    struct event *readable; /* NULL unless it is open. */
};

/* The port at which ranks expect a PMIx server, and the server once one has knocked. */
struct pmix_listener {
    struct event *on_connect; /* NULL if there is no listener, or the server has it. */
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
    bool has_scratch, has_aborted;

    struct rank_states rank_states;
    bool in_fence;
    enum message_kind fence_kind;
    uint64_t fence_call;
    struct timer *fence_timer;

    struct pmi_server *server;  /* NULL if PMI_FD is not offered. */
    struct pmi_socket *sockets; /* In the order of the roll. */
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
/* The rank's end, or -1. */
int pmi_socket_open(struct pmi *pmi, size_t local, struct error *err);
/* Serves what the rank said last, and closes. */
void pmi_socket_finish(struct pmi *pmi, size_t local);
void pmi_sockets_stop(struct pmi *pmi);

/* pmix_listener.c */
bool pmix_listener_open(struct pmi *pmi, struct error *err);
/* Starts the server if need be. */
void pmix_listener_deliver(struct pmi *pmi, enum message_kind kind, const struct pmi_note *note);
void pmix_listener_close(struct pmi *pmi);
