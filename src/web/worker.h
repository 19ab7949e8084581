/* worker.h: a process that has become one token's user, and makes that user's calls to the controller.
 *
 * The controller thus learns who asks from the kernel, and the server has no rules of its own about rights.
 */
#pragma once

#include "web/settings.h"

/* Serves the HTTP process, at the other end of `fd`, until that closes it. Until it has become the user, it
 * reads nothing from there but the token. */
void worker_serve(const struct web_settings *settings, int fd);
