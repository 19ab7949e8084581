/* import.h: taking in another scheduler's ended jobs. The store's thread does the work, a batch at a time. */
#pragma once

#include "controller/loop/peer.h"

void import_handle_history(struct peer *peer, const struct message *message);
