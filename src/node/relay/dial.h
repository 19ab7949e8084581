/* dial.h: reaching an agent's step port, and waiting a little for an agent that is just restarting. */
#pragma once

#include "base/error.h"

struct dial;
struct event_base;

/* Called once, from the loop, when the dial is over and freed. It takes `fd`, or gets -1 and a `failure`. */
typedef void dial_handler(void *context, int fd, bool is_network, const struct error *failure);

/* `address` is as in wire/step_address.h. */
struct dial *dial_start(struct event_base *base, const char *address, dial_handler *handler, void *context);
void dial_cancel(struct dial *dial); /* Accepts NULL. */
