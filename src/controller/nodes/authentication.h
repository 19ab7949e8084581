/* authentication.h: the first message of a peer on another host, which shows whether the peer is joining, an
 * agent or a command. */
#pragma once

#include "controller/loop/peer.h"

/* Checks the peer's certificate, or its join token, and then acts on the message or dismisses the peer. */
void authentication_handle(struct peer *peer, const struct message *message);
