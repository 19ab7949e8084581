/* dial.h: connects to an agent's step port, and waits for an agent that is restarting. */
#pragma once

#include "base/error.h"

struct dial;
struct event_base;

/* The handler is called once, from the event loop, after the dial has been freed. It takes `fd`, or else gets
 * -1 and a `failure`. */
typedef void dial_handler(void *context, int fd, bool is_network, const struct error *failure);

/* `address` has the form that wire/step_address.h describes. */
struct dial *dial_start(struct event_base *base, const char *address, dial_handler *handler, void *context);
void dial_cancel(struct dial *dial); /* Accepts NULL. */
