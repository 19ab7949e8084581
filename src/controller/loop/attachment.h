/* attachment.h: which connections keep which allocations and steps alive. wire/step_requests.h gives the
 * rules. */
#pragma once

#include "controller/loop/peer.h"

void attachments_open(struct controller *controller);
void attachments_close(struct controller *controller);

/* Makes the job or step last only as long as this connection, or any other that is tied to the same job or
 * step. */
void attachment_tie(struct peer *peer, const struct run_id *run);
void attachments_forget_peer(struct peer *peer);
/* For a core that has just been loaded: gives the command of each attended job and step some time to connect
 * again. */
void attachments_await_all(struct controller *controller);
