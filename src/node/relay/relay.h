/* relay.h: one node's part of a step's tree. A relay joins the link from its parent to the node's shepherd
 * and to the relays of a few more nodes. */
#pragma once

#include "wire/tree_messages.h"

/* Serves until the link from the parent closes. Takes `above_fd`. */
void relay_serve(const struct relay_setup *setup, int above_fd);
