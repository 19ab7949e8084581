/* reboot.h: runs the site's RebootProgram when the controller asks for it. */
#pragma once

#include "node/common/spool.h"

/* Starts the welcome's command, if it has one, and does not wait for it. *done_for_ms remembers the reboot,
 * because the controller repeats its welcomes. */
void reboot_if_asked(const struct agent_welcome *welcome, const struct spool *spool, int64_t *done_for_ms);
