/* steps.h: the requests of srun, salloc and sattach about allocations and steps.
 *
 * A request that cannot be answered yet is tried again whenever there is news of its job. */
#pragma once

#include "controller/loop/peer.h"

void steps_handle_await_start(struct peer *peer, const struct message *message);
void steps_handle_make(struct peer *peer, const struct message *message);
void steps_handle_attend(struct peer *peer, const struct message *message);
void steps_handle_join(struct peer *peer, const struct message *message);
void steps_handle_release(struct peer *peer, const struct message *message);

/* Makes a step over the whole of the peer's new job, if the job can start at once. Otherwise returns NULL. */
const struct step_grant *steps_make_first(struct peer *peer, uint64_t id, struct step_request request,
                                          struct arena *arena);
