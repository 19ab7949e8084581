/* listing.h: listings of jobs, steps and nodes, a page at a time, and a job's script.
 *
 * A listing of jobs first takes the live ones from the core, and then the ended ones from the store. */
#pragma once

#include "controller/loop/peer.h"

void listing_handle_jobs(struct peer *peer, const struct message *message);
void listing_handle_steps(struct peer *peer, const struct message *message);
void listing_handle_payload(struct peer *peer, const struct message *message);
void listing_handle_cluster(struct peer *peer, const struct message *message);
