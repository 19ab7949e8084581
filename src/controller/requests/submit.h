/* submit.h: taking a new job: the submit hook, the checks of size and quota, and the storing of its script.
 */
#pragma once

#include "controller/loop/peer.h"

void submit_handle(struct peer *peer, const struct message *message);
