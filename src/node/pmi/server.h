/* server.h: serves PMI-1 and PMI-2 to the ranks of one node. This module does no I/O: bytes come in, and
 * effects go out.
 *
 * A rank is named by `local`, which is its index among this node's ranks. */
#pragma once

#include "base/error.h"
#include "wire/pmi_messages.h"

/* None of these callbacks may call the server. */
struct pmi_effects {
    void *context;
    void (*reply)(void *context, size_t local, struct bytes reply);
    void (*set_inside)(void *context, size_t local, bool inside);
    /* Every rank on this node has entered a fence. Merge every node's `unshared` pairs, and then release the
     * ranks. */
    void (*fence)(void *context, struct bytes unshared);
    /* `message` may be NULL. */
    void (*abort)(void *context, size_t local, int exit_code, const char *message);
};

/* `world` must outlive the server. */
struct pmi_server *pmi_server_new(const struct pmi_world *world, const struct pmi_effects *effects);
/* Returns false if the rank has broken the protocol. Feed the server no more input from that rank. */
bool pmi_server_feed(struct pmi_server *server, size_t local, struct bytes input, struct error *err);
bool pmi_server_merge(struct pmi_server *server, struct bytes unshared, struct error *err);
void pmi_server_release(struct pmi_server *server);
void pmi_server_free(struct pmi_server *server); /* Accepts NULL. */
