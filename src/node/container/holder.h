/* holder.h: starts a container's holder, which is a shell that does nothing but keep the container's
 * namespaces alive. Call these functions as the job's owner. */
#pragma once

#include "base/buffer.h"
#include "node/container/runtime.h"

#include <sys/types.h>

/* Makes the plan's container unless it exists, and starts it unless it runs and may be joined. The caller
 * must be a subreaper, and must live for as long as the container is used. `wanted_runtime` may be NULL.
 * `log` gets the end of what the runtime and the entry point printed. Returns the holder, or -1. */
pid_t holder_obtain(struct container_plan *plan, const char *wanted_runtime, struct buffer *log,
                    struct error *err);
