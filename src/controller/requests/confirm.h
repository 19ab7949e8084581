/* confirm.h: `rota confirm`, with which an admin says that the nodes and tokens in a restored backup have not
 * been revoked since the backup was made. */
#pragma once

#include "controller/loop/peer.h"

uint64_t confirm_count_waiting(const struct controller *controller);
void confirm_handle(struct peer *peer, const struct message *message);
