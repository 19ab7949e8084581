/* audit.h: describing requests for the audit trail, and listing the trail. */
#pragma once

#include "controller/loop/peer.h"

/* Call this for each request, before its rights are checked. */
void audit_begin_request(struct peer *peer, const struct message *message);
/* Operators read the whole trail. Other users read their own records, and the nodes' states. */
void audit_handle_list(struct peer *peer, const struct message *message);
