/* gpu_watch.h: reading the GPUs in a thread, since a busy or broken driver can block for seconds. */
#pragma once

#include "wire/confine_messages.h"

struct event_base;
struct gpu_watch;

typedef void gpu_watch_handler(void *context, const gpu_reading_vector *readings);

/* NULL if there is no thread to be had. */
struct gpu_watch *gpu_watch_open(struct event_base *base, gpu_watch_handler *handler, void *context);
/* The handler is called from the loop, about a second from now. Asking again before then does nothing. */
void gpu_watch_ask(struct gpu_watch *watch);
void gpu_watch_close(struct gpu_watch *watch); /* Accepts NULL. */
