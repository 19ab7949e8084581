/* events.h: the numbered stream of changes to jobs and nodes, which commands can follow.
 *
 * An event is stored in the same commit as the change that it describes, so a follower's cursor stays valid
 * across a restart or a failover. */
#pragma once

#include "controller/loop/peer.h"

void events_open(struct controller *controller);
void events_close(struct controller *controller);
bool events_load(struct controller *controller, struct error *err);
/* Returns the number of the last event, which may be in a commit that is not on disk yet. */
uint64_t events_last_number(const struct controller *controller);
void events_forget_peer(struct peer *peer);
/* Adds the nodes' events to the jobs' events, puts them all in the open commit, and wakes the peers that wait
 * for one. */
void events_record(struct controller *controller, struct changes *changes);
void events_handle_list(struct peer *peer, const struct message *message);
