/* lookout.h: watching for notice that this machine is about to be taken away. */
#pragma once

#include "model/node.h"

struct event_base;
struct lookout;

/* `why` is for the log. It may be called more than once. */
typedef void lookout_handler(void *context, const char *why);

/* When notice is due, so that the jobs are gone by the machine's end. Unset if that is. */
struct maybe lookout_due_ms(struct maybe end_ms, uint32_t grace_s);
/* Notice comes at `due_ms` on the wall clock, or when the shell line `command` succeeds. Either may be
 * absent. The command must outlive the result. */
struct lookout *lookout_new(struct event_base *base, const char *command, struct maybe due_ms,
                            lookout_handler *handler, void *context);
void lookout_free(struct lookout *lookout); /* Accepts NULL. */
