/* listener.h: accepting connections in an event loop. */
#pragma once

#include <stdbool.h>

struct event_base;
struct listener;
struct sockaddr;

/* The handler takes ownership of the connected socket. It may pause the listener, but must not free it. */
typedef void listener_handler(void *context, int fd, const struct sockaddr *from);

/* Takes ownership of the listening socket. */
struct listener *listener_new(struct event_base *base, int fd, listener_handler *handler, void *context);
/* While the listener is paused, new connections wait in the kernel's backlog. */
void listener_pause(struct listener *listener, bool paused);
void listener_free(struct listener *listener); /* Accepts NULL. */
