/* gpu_watch.h: reads the GPUs in a separate thread, because a busy or broken driver can block for seconds. */
#pragma once

#include "wire/confine_messages.h"

struct event_base;
struct gpu_watch;

typedef void gpu_watch_handler(void *context, const gpu_reading_vector *readings);

struct gpu_watch *gpu_watch_open(struct event_base *base, gpu_watch_handler *handler, void *context);
/* Asks for a reading of the claim's GPUs. The handler is called from the event loop about a second later,
 * with all the GPUs that have been asked for. */
void gpu_watch_ask(struct gpu_watch *watch, const struct confine_claim *claim);
void gpu_watch_close(struct gpu_watch *watch); /* Accepts NULL. */
