/* steward.h: the agent's part in confinement. It deals out cores, watches GPUs and clears up cgroups.
 *
 * Every call is about a job as a whole, and ignores a step or a run that it does not know. */
#pragma once

#include "node/spool.h"
#include "wire/agent_messages.h"

struct event_base;
struct steward;

/* Passes frames on to the run's shepherd, after any that steward_plan made. */
typedef void steward_sender(void *context, struct run_id run, struct bytes frames);

/* Open it before any shepherd is started. `spool` must outlive it. */
struct steward *steward_open(struct event_base *base, const struct spool *spool, steward_sender *send,
                             void *context);
/* For each job that an earlier agent left, before the first steward_configure. */
void steward_recall(struct steward *steward, struct run_id run);
/* With every welcome: what the controller hands out. */
void steward_configure(struct steward *steward, const struct hardware *declared);
/* Appends MSG_CONFINE_PLAN, which the shepherd must get ahead of the launch. */
void steward_plan(struct steward *steward, const struct launch *launch, struct buffer *frames);
/* A suspended job's cores go to others, and one that has changed size gets its new ones. */
void steward_wish(struct steward *steward, const struct run_wish *wish);
/* Once the job has ended or will never start. Kills and removes whatever a killed shepherd has left. */
void steward_release(struct steward *steward, struct run_id run);
/* Leaves running jobs as they are. Accepts NULL. */
void steward_close(struct steward *steward);
