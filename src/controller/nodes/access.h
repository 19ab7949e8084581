/* access.h: whether a command may make a request, and with which rights.
 *
 * On the controller's host, the kernel says whose command it is. On another host the node says so, and is
 * believed only as far as that node is trusted. */
#pragma once

#include "controller/loop/peer.h"
#include "wire/trust_messages.h"

/* Makes a connection from another host that user's command. `member` is NULL for a controller's host. */
void access_speak_for(struct peer *peer, const struct member *member, const struct user_ids *user);
/* Settles the peer's caller, and then refuses the request or calls `proceed`. Where the caller's groups
 * matter and have to be looked up, that happens later, and only if the peer is still there. */
void access_check_then(struct peer *peer, const struct message *message, request_handler *proceed);
/* Whether the message is a command from root on a node that lacks operators' rights, about that node alone.
 */
bool access_is_about_own_node(const struct peer *peer, const struct message *message);
