/* paced_sends.h: spreads the messages for thousands of agents over several passes of the loop.
 *
 * Each agent's message costs a write to its socket, and usually brings an answer. A job on thousands of nodes
 * would otherwise hold up every command until all of that was done. */
#pragma once

#include "controller/loop/peer.h"

struct paced_sends;

struct paced_sends *paced_sends_new(struct controller *controller);
/* Drops the frames that still wait, as closing the connections would. */
void paced_sends_free(struct paced_sends *sends);
/* Delivers the frames at once if the peer is a command or has an early `place` among the peers of its commit,
 * and otherwise in a later pass. A peer always gets its frames in the order of the calls. */
void paced_sends_deliver(struct paced_sends *sends, uint64_t peer, struct bytes frames, size_t place);
