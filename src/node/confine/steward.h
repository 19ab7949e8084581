/* steward.h: the agent's part in confinement. It deals out cores and unreserved memory, watches GPUs and
 * clears up cgroups.
 *
 * Every call is about a job as a whole, and ignores a step or a run that it does not know. */
#pragma once

#include "model/memory_use.h"
#include "model/tenancy.h"
#include "node/spool.h"
#include "wire/agent_messages.h"

struct event_base;
struct steward;

/* Passes frames on to the run's shepherd, after any that steward_plan made. */
typedef void steward_sender(void *context, struct run_id run, struct bytes frames);
/* Passes the report on to the controller. */
typedef void steward_reporter(void *context, const struct memory_report *report);

/* Open it before any shepherd is started. `spool` must outlive it. */
struct steward *steward_open(struct event_base *base, const struct spool *spool, steward_sender *send,
                             void *context);
/* For each job that an earlier agent left, before the first steward_configure. */
void steward_recall(struct steward *steward, struct run_id run);
/* `report` is called soon after each welcome, and after each change in what steward_list_memory gives. */
void steward_report_to(struct steward *steward, steward_reporter *report, void *context);
/* With every welcome, before steward_configure. */
void steward_set_tenancy(struct steward *steward, enum tenancy tenancy);
/* With every welcome: what the controller hands out. */
void steward_configure(struct steward *steward, const struct hardware *declared);
/* Appends MSG_CONFINE_PLAN, which the shepherd must get ahead of the launch. */
void steward_plan(struct steward *steward, const struct launch *launch, struct buffer *frames);
/* A suspended job's cores go to others, and one that has changed size gets its new ones. */
void steward_set_desired(struct steward *steward, const struct desired_state *desired);
/* Takes a shepherd's MSG_MEMORY_USE. */
void steward_note_memory(struct steward *steward, const struct memory_use *use);
struct memory_report steward_list_memory(const struct steward *steward, struct arena *arena);
/* Once the job has ended or will never start. Kills and removes whatever a killed shepherd has left. */
void steward_release(struct steward *steward, struct run_id run);
/* Leaves running jobs as they are. Accepts NULL. */
void steward_close(struct steward *steward);
