/* ward.h: the run in a shepherd's care, from its launch until none of its processes is left. */
#pragma once

#include "node/spool.h"
#include "wire/agent_messages.h"
#include "wire/conduit.h"

struct ward;

/* It starts with no run, and takes one after another. It tells `agent`, which must outlive it, of each end.
 */
struct ward *ward_new(const struct spool *spool, const char *record_name, struct conduit *agent,
                      struct error *err);
bool ward_has_run(const struct ward *ward);
/* Acts on a message from the agent. Follow with ward_advance. */
void ward_handle(struct ward *ward, const struct message *message);
/* Tells a new agent what the last one may have missed. */
void ward_greet(const struct ward *ward);
/* Appends what to poll for. Pass the first of those to ward_pump, with no other call between the two. */
void ward_watch(const struct ward *ward, watch_vector *watched);
void ward_pump(struct ward *ward, const struct pollfd *polled);
/* Reaps children and does what is due. Returns when to advance again, on the steady clock, if nothing happens
 * before. */
struct maybe ward_advance(struct ward *ward);
void ward_free(struct ward *ward);
