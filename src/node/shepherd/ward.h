/* ward.h: the run in a shepherd's care, from its launch until none of its processes is left. */
#pragma once

#include "node/spool.h"
#include "wire/agent_messages.h"

struct ward;

/* It starts with no run, and takes one after another. Makes this process a subreaper. */
struct ward *ward_new(const struct spool *spool, const char *record_name, struct error *err);
bool ward_has_run(const struct ward *ward);
/* Acts on a message that the agent has passed on. Follow with ward_advance. */
void ward_handle(struct ward *ward, const struct message *message);
/* Reaps children and does what is due. Returns the end of the run, already in the spool, if it has come;
 * that lasts until the next call. */
const struct run_progress *ward_advance(struct ward *ward);
/* When to advance again, on the steady clock, if no child ends and no message comes before. */
struct maybe ward_next_ms(const struct ward *ward);
void ward_free(struct ward *ward);
