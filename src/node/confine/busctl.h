/* busctl.h: talking to systemd through a program that comes with it, so that the agent links to no D-Bus
 * library. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

/* `arguments` is split at spaces. `answer` may be NULL. False if the call fails, or systemd does not run
 * here. */
bool busctl_run(const char *arguments, struct buffer *answer);
