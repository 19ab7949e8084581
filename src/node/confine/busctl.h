/* busctl.h: talks to systemd through its busctl program, so that the agent needs no D-Bus library. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

/* `arguments` is split at spaces. `answer` may be NULL. Returns false if the call fails, or if this machine
 * does not run systemd. */
bool busctl_run(const char *arguments, struct buffer *answer);
