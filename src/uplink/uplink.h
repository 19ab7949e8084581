/* uplink.h: an agent's connection to whichever controller is serving: dialling, heartbeats and the lease.
 *
 * It knows nothing of runs or files, so one process can have thousands, as a load generator does. */
#pragma once

#include "tls/tls_link.h"
#include "wire/tcp_socket.h"

struct uplink;

/* None of these may free the uplink. */
struct uplink_handlers {
    /* Send the first message. `own_host` is this end's numeric address, or NULL on a Unix socket. */
    void (*on_dialled)(void *context, const char *own_host);
    /* Every message but heartbeats. A welcome starts those. */
    void (*on_message)(void *context, const struct message *message);
    /* A link that was welcomed has ended, or every address was tried in vain. It will dial again. */
    void (*on_failure)(void *context, const struct error *why);
    void (*on_lease)(void *context); /* The lease is longer now. May be NULL. */
};

struct uplink_lease {
    int64_t until_ms; /* On the steady clock. */
    uint32_t length_s;
};

/* Dials from the loop. Before that runs, give it one of the two ways below. The last one given counts. */
struct uplink *uplink_new(struct event_base *base, const struct uplink_handlers *handlers, void *context);
void uplink_use_socket(struct uplink *uplink, const char *path);
/* Takes effect at the next dial. It borrows `tls`, and copies the addresses, one for each controller. */
void uplink_use_network(struct uplink *uplink, const struct tls *tls, const string_vector *addresses);
/* While it is connected, has it look out for a new leader at the addresses that it has now. It may block. */
void uplink_list_again(struct uplink *uplink);
void uplink_free(struct uplink *uplink); /* Accepts NULL. */

void uplink_send(struct uplink *uplink, enum message_kind kind,
                 const void *body); /* Dropped if it is down. */
/* Hangs up and starts over. */
void uplink_redial(struct uplink *uplink);
bool uplink_is_welcomed(const struct uplink *uplink);
/* The controller that it has reached or last tried, as it was given and as it was dialled. Networks only. */
const char *uplink_address(const struct uplink *uplink);
const struct endpoint *uplink_endpoint(const struct uplink *uplink);
const struct tls *uplink_tls(const struct uplink *uplink);
/* Writable, so that a restarted agent can go on with the lease that it had. */
struct uplink_lease *uplink_lease(struct uplink *uplink);
