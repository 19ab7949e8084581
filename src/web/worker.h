/* worker.h: a worker is a process that has become one token's user, and makes that user's calls to the
 * controller.
 *
 * The controller therefore learns from the kernel who is asking, and the server needs no rules of its own
 * about rights. */
#pragma once

#include "web/settings.h"

/* Serves the HTTP process at the other end of `fd`, until that process closes the socket. The worker reads
 * nothing but the token until it has become the token's user. */
void worker_serve(const struct web_settings *settings, int fd);
