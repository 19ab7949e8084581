/* loop.h: the parts of this folder, opened, run and closed together. Nothing here knows any feature. */
#pragma once

#include "controller/loop/commits.h"
#include "controller/loop/peer.h"

/* The controller must have its event base and its store. `forget_peer` is called for each peer that is about
 * to be freed. */
void loop_open(struct controller *controller, const struct commit_hooks *hooks,
               void (*forget_peer)(struct peer *peer));
/* Serves the queued requests, and gives the planner a slice. */
void loop_begin_pass(struct controller *controller);
/* Sends everything that has happened on its way to the disk, unless the last commit is still being written.
 */
void loop_end_pass(struct controller *controller);
/* Closes every peer, and waits for the commit that is being written. No hook is called afterwards. */
void loop_stop(struct controller *controller);
void loop_close(struct controller *controller); /* Call loop_stop first. */
