/* request_queue.h: fair queueing of requests, so that neither one user's flood nor everyone's long listings
 * delay others.
 *
 * In each pass of the loop, a user's requests are handled as they come, until that user has had a slice of
 * time. The user's further requests, and every page of a long listing, wait in a queue for each user. Each
 * pass serves those queues in turn for another slice. A command has one request at a time, so the number of
 * connections bounds the queues. */
#pragma once

#include "controller/loop/peer.h"

void request_queue_open(struct controller *controller);
void request_queue_close(struct controller *controller); /* Call this after the peers have gone. */

/* Hands a command's request to `handler`, now or when its user's turn comes. A request that needs a writable
 * store is refused instead if the store is failing at that moment. */
void request_queue_take(struct peer *peer, const struct message *message, request_handler *handler);
void request_queue_serve(struct controller *controller); /* Call this once in each pass of the loop. */
/* Whether request_queue_serve has work to do, so that the loop must not sleep. */
bool request_queue_has_work(const struct controller *controller);
uint64_t request_queue_length(const struct controller *controller);
