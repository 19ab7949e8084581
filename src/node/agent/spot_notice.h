/* spot_notice.h: watches for notice that this machine is about to be taken away. */
#pragma once

#include "model/node.h"

struct event_base;
struct spot_notice;

/* `why` is text for the log. The handler may be called more than once. */
typedef void spot_notice_handler(void *context, const char *why);

/* Returns when notice is due, so that the jobs are gone by the machine's end. The result is unset if `end_ms`
 * is unset. */
struct maybe spot_notice_due_ms(struct maybe end_ms, uint32_t grace_s);
/* Notice comes at `due_ms` on the wall clock, or when the shell line `command` succeeds. Either may be
 * absent. The command must outlive the result. */
struct spot_notice *spot_notice_new(struct event_base *base, const char *command, struct maybe due_ms,
                                    spot_notice_handler *handler, void *context);
void spot_notice_free(struct spot_notice *spot_notice); /* Accepts NULL. */
