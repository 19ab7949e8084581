/* access.h: whether a command may make a request, and with which rights. */
#pragma once

#include "controller/controller.h"

typedef void access_handler(struct peer *peer, const struct message *message);

/* Settles the peer's caller, and then refuses the request or calls `proceed`. Where the caller's groups
 * matter and have to be looked up, that happens later, and only if the peer is still there. */
void access_check_then(struct peer *peer, const struct message *message, access_handler *proceed);
/* Whether it is a command from root on a node without operators' powers, about that node alone. */
bool access_is_about_own_node(const struct peer *peer, const struct message *message);
