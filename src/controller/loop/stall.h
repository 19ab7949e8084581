/* stall.h: a store that neither answers nor fails, as when PostgreSQL waits for a synchronous replica.
 *
 * The store then counts as failing, as after a failed commit. But the commit that hangs may yet succeed, so
 * the core is kept, and the peers that await the commit are told that the outcome is unknown. */
#pragma once

#include "controller/loop/peer.h"

void stall_open(struct controller *controller);
void stall_close(struct controller *controller);

/* Call this when the store's thread has been given a commit. */
void stall_note_write_began(struct controller *controller);
/* Call this when the store's thread has handed the commit back. Returns true if that ends a stall. */
bool stall_note_write_ended(struct controller *controller);
bool stall_is_on(const struct controller *controller);
/* Returns false for a request that could not be answered until the stall is over. */
bool stall_check_request(const struct controller *controller, const struct message *request,
                         struct error *err);
/* Whether there is a stall, and this answer is true whatever becomes of the commit that hangs. */
bool stall_lets_pass(const struct peer *peer, enum message_kind kind, const void *body);
