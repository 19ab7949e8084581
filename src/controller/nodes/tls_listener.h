/* tls_listener.h: the controller's network listener, and the addresses at which other hosts reach it. */
#pragma once

#include "controller/loop/peer.h"

/* Listens on `address`. `advertise` lists every controller's address, with commas, and may be NULL. Each
 * connection becomes an unauthenticated peer, whose link has these handlers. */
bool tls_listener_open(struct controller *controller, const char *address, const char *advertise,
                       const struct link_handlers *handlers, struct error *err);
void tls_listener_close(struct controller *controller); /* Call this after the peers have gone. */

/* Returns the addresses that a node should dial. */
const string_vector *tls_listener_addresses(const struct tls_listener *tls_listener);
/* Returns this host's numeric address, without a port. */
const char *tls_listener_host(const struct tls_listener *tls_listener);
/* Returns the address of every controller, if the admin has listed them. */
const string_vector *tls_listener_advertised(const struct tls_listener *tls_listener);
