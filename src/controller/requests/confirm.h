/* confirm.h: an admin's word that the nodes and tokens in a backup have not been revoked since it was made.
 */
#pragma once

#include "controller/loop/peer.h"

uint64_t confirm_count_waiting(const struct controller *controller);
void confirm_handle(struct peer *peer, const struct message *message);
