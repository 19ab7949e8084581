/* dispatch.h: accepting connections on the controller's own socket, and deciding where each message from any
 * peer goes. */
#pragma once

#include "controller/loop/peer.h"

/* The handlers for the link of every peer. Their context is the peer. */
extern const struct link_handlers dispatch_handlers;

/* Takes the listening Unix socket. */
void dispatch_listen(struct controller *controller, int fd);
void dispatch_stop_listening(struct controller *controller);
