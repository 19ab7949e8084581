/* gpu_watch.h: reads the GPUs in a separate thread, because a busy or broken driver can block for seconds. */
#pragma once

#include "wire/confine_messages.h"

struct event_base;
struct gpu_watch;

typedef void gpu_watch_handler(void *context, const gpu_reading_vector *readings);

/* Returns NULL if the thread cannot be started. */
struct gpu_watch *gpu_watch_open(struct event_base *base, gpu_watch_handler *handler, void *context);
/* Asks for a reading. The handler is called from the event loop about a second later, and asking again before
 * then does nothing. */
void gpu_watch_ask(struct gpu_watch *watch);
void gpu_watch_close(struct gpu_watch *watch); /* Accepts NULL. */
