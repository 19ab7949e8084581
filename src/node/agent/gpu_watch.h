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
/* For use in the handler. Returns the readings of the claim's GPUs, under the claim's numbers. */
gpu_reading_vector gpu_watch_select(const struct gpu_watch *watch, const gpu_reading_vector *readings,
                                    const struct confine_claim *claim, struct arena *arena);
void gpu_watch_close(struct gpu_watch *watch); /* Accepts NULL. */
