/* removal.h: taking nodes out of the cluster, and revoking their certificates. */
#pragma once

#include "controller/loop/peer.h"

/* Revokes the node's certificate and takes the node out of the core. Call removal_dismiss_revoked afterwards.
 */
void removal_remove_node(struct controller *controller, const char *name);
/* Dismisses every connection from a node that is no longer a member. */
void removal_dismiss_revoked(struct controller *controller);
void removal_handle(struct peer *peer, const struct message *message);
