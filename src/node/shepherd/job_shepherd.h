/* job_shepherd.h: the shepherd's state machine for one attempt of a job, from the launch until none of the
 * job's processes is left on this node. */
#pragma once

#include "node/common/spool.h"
#include "wire/agent_messages.h"
#include "wire/polled_link.h"

struct job_shepherd;

/* A new shepherd has no run, and takes one run after another. It reports each run's end to `agent`, which
 * must outlive it. */
struct job_shepherd *job_shepherd_new(const struct spool *spool, const char *record_name,
                                      struct polled_link *agent, struct error *err);
bool job_shepherd_has_run(const struct job_shepherd *job_shepherd);
/* Acts on a message from the agent. Call job_shepherd_advance afterwards. */
void job_shepherd_handle(struct job_shepherd *job_shepherd, const struct message *message);
/* Repeats to a new agent the reports that the previous agent may have missed. */
void job_shepherd_greet(const struct job_shepherd *job_shepherd);
/* Appends the descriptors to poll. Pass the first appended entry to job_shepherd_pump, with no other call on
 * the shepherd between the two. */
void job_shepherd_watch(const struct job_shepherd *job_shepherd, pollfd_vector *watched);
void job_shepherd_pump(struct job_shepherd *job_shepherd, const struct pollfd *polled);
/* Reaps children and does whatever is due. Returns when to call again, on the steady clock, if no event comes
 * first. */
struct maybe job_shepherd_advance(struct job_shepherd *job_shepherd);
void job_shepherd_free(struct job_shepherd *job_shepherd);
