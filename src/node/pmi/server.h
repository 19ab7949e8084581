/* server.h: PMI-1 and PMI-2 for the ranks of one node. No I/O: bytes come in, and effects go out.
 *
 * Ranks are named by `local`, their place among this node's. */
#pragma once

#include "base/error.h"
#include "wire/pmi_messages.h"

/* None of them may call the server. */
struct pmi_effects {
    void *context;
    void (*reply)(void *context, size_t local, struct bytes reply);
    void (*set_inside)(void *context, size_t local, bool inside);
    /* Every rank here has entered a fence. Merge all nodes' unshared, then release them. */
    void (*fence)(void *context, struct bytes unshared);
    void (*abort)(void *context, size_t local, int exit_code, const char *message); /* It may be NULL. */
};

/* Borrows the world for as long as it lives. */
struct pmi_server *pmi_server_new(const struct pmi_world *world, const struct pmi_effects *effects);
/* False if the rank has broken the protocol. Feed it no more after that. */
bool pmi_server_feed(struct pmi_server *server, size_t local, struct bytes input, struct error *err);
bool pmi_server_merge(struct pmi_server *server, struct bytes unshared, struct error *err);
void pmi_server_release(struct pmi_server *server);
void pmi_server_free(struct pmi_server *server); /* Accepts NULL. */
