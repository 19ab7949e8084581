/* job_shepherd.h: the run in a shepherd's care, from its launch until none of its processes is left. */
#pragma once

#include "node/common/spool.h"
#include "wire/agent_messages.h"
#include "wire/polled_link.h"

struct job_shepherd;

/* It starts with no run, and takes one after another. It tells `agent`, which must outlive it, of each end.
 */
struct job_shepherd *job_shepherd_new(const struct spool *spool, const char *record_name,
                                      struct polled_link *agent, struct error *err);
bool job_shepherd_has_run(const struct job_shepherd *job_shepherd);
/* Acts on a message from the agent. Follow with job_shepherd_advance. */
void job_shepherd_handle(struct job_shepherd *job_shepherd, const struct message *message);
/* Tells a new agent what the last one may have missed. */
void job_shepherd_greet(const struct job_shepherd *job_shepherd);
/* Appends what to poll for. Pass the first of those to job_shepherd_pump, with no other call between the two.
 */
void job_shepherd_watch(const struct job_shepherd *job_shepherd, watch_vector *watched);
void job_shepherd_pump(struct job_shepherd *job_shepherd, const struct pollfd *polled);
/* Reaps children and does what is due. Returns when to advance again, on the steady clock, if nothing happens
 * before. */
struct maybe job_shepherd_advance(struct job_shepherd *job_shepherd);
void job_shepherd_free(struct job_shepherd *job_shepherd);
