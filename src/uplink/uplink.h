/* uplink.h: an agent's connection to whichever controller is serving. The uplink dials, sends heartbeats, and
 * keeps the lease.
 *
 * An uplink knows nothing of runs or files, so one process can have thousands of them, as the load generator
 * does. */
#pragma once

#include "tls/tls_link.h"
#include "wire/tcp_socket.h"

struct machine_load;
struct uplink;

/* No handler may free the uplink. */
struct uplink_handlers {
    /* This handler must send the first message. `own_host` is this end's numeric address, or NULL on a Unix
     * socket. */
    void (*on_dialled)(void *context, const char *own_host);
    /* This handler gets every message except heartbeats. The uplink starts sending heartbeats when a welcome
     * arrives. */
    void (*on_message)(void *context, const struct message *message);
    /* A link that was welcomed has ended, or every address was tried in vain. The uplink will dial again. */
    void (*on_failure)(void *context, const struct error *why);
    void (*on_lease)(void *context); /* The lease has been extended. This handler may be NULL. */
    /* Measures the machine for a heartbeat, and returns false if it cannot. This handler may be NULL. */
    bool (*measure)(struct machine_load *load);
};

struct uplink_lease {
    int64_t until_ms; /* This time is on the steady clock. */
    uint32_t length_s;
};

/* The uplink dials as soon as the loop runs. Before then, call uplink_use_socket or uplink_use_network. The
 * latest of those calls counts. */
struct uplink *uplink_new(struct event_base *base, const struct uplink_handlers *handlers, void *context);
void uplink_use_socket(struct uplink *uplink, const char *path);
/* Takes effect at the next dial. The uplink borrows `tls`. It copies the addresses, of which there is one for
 * each controller. */
void uplink_use_network(struct uplink *uplink, const struct tls *tls, const string_vector *addresses);
/* Makes a connected uplink probe for a new leader at its present addresses. This resolves the addresses, and
 * so may block. */
void uplink_list_again(struct uplink *uplink);
void uplink_free(struct uplink *uplink); /* Accepts NULL. */

/* The message is dropped if the uplink is not connected. */
void uplink_send(struct uplink *uplink, enum message_kind kind, const void *body);
/* Brings the next heartbeat forward, to a few seconds after the last one, because the load has changed. */
void uplink_hasten_heartbeat(struct uplink *uplink);
/* Hangs up and starts over. */
void uplink_redial(struct uplink *uplink);
bool uplink_is_welcomed(const struct uplink *uplink);
/* These two return the controller that the uplink has reached or last tried: its address as given, and the
 * endpoint that was dialled. They apply only to an uplink on a network. */
const char *uplink_address(const struct uplink *uplink);
const struct endpoint *uplink_endpoint(const struct uplink *uplink);
const struct tls *uplink_tls(const struct uplink *uplink);
/* The lease is writable, so that a restarted agent can continue the lease that it had. */
struct uplink_lease *uplink_lease(struct uplink *uplink);
