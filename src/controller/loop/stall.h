/* stall.h: a store that neither answers nor fails, as when PostgreSQL waits for a synchronous replica.
 *
 * The controller is then in trouble, as after a failed commit. But the commit that hangs may yet succeed, so
 * the core is kept, and those who await it are told that the outcome is unknown. */
#pragma once

#include "controller/controller.h"

void stall_open(struct controller *controller);
void stall_close(struct controller *controller);
/* The store's thread has been given a commit. */
void stall_watch(struct controller *controller);
/* It has handed the commit back. True if that ends a stall. */
bool stall_end(struct controller *controller);
bool stall_is_on(const struct controller *controller);
/* False for a request that could not be answered until the stall is over. */
bool stall_check_request(const struct controller *controller, const struct message *request,
                         struct error *err);
/* Whether there is a stall, and this answer is true whatever becomes of the commit. */
bool stall_lets_pass(const struct peer *peer, enum message_kind kind, const void *body);
