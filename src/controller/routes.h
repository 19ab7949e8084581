/* routes.h: the handler of each kind of message, as wire/requests.def names it. */
#pragma once

#include "controller/loop/peer.h"

/* Returns NULL for a kind that has no row. */
request_handler *routes_find(enum message_kind kind);
/* Queues a request, whose access has been checked, for its handler. */
void routes_enqueue(struct peer *peer, const struct message *message);
