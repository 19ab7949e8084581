/* allocator.h: the agent's part in confinement. It deals out cores and unreserved memory, watches GPUs and
 * clears up cgroups.
 *
 * Every call is about a job as a whole, and ignores a step or a run that it does not know. */
#pragma once

#include "model/memory_use.h"
#include "model/tenancy.h"
#include "node/common/spool.h"
#include "wire/agent_messages.h"

struct event_base;
struct allocator;

/* Passes frames on to the run's shepherd, after any that allocator_plan made. */
typedef void allocator_sender(void *context, struct run_id run, struct bytes frames);
/* Passes the report on to the controller. */
typedef void allocator_reporter(void *context, const struct memory_report *report);

/* Open it before any shepherd is started. `spool` must outlive it. */
struct allocator *allocator_open(struct event_base *base, const struct spool *spool, allocator_sender *send,
                                 void *context);
/* For each job that an earlier agent left, before the first allocator_configure. */
void allocator_recall(struct allocator *allocator, struct run_id run);
/* `report` is called soon after each welcome, and after each change in what allocator_list_memory gives. */
void allocator_report_to(struct allocator *allocator, allocator_reporter *report, void *context);
/* With every welcome, before allocator_configure. */
void allocator_set_tenancy(struct allocator *allocator, enum tenancy tenancy);
/* With every welcome: what the controller hands out. */
void allocator_configure(struct allocator *allocator, const struct hardware *declared);
/* Appends MSG_CONFINE_PLAN, which the shepherd must get ahead of the launch. */
void allocator_plan(struct allocator *allocator, const struct launch *launch, struct buffer *frames);
/* A suspended job's cores go to others, and one that has changed size gets its new ones. */
void allocator_set_desired(struct allocator *allocator, const struct desired_state *desired);
/* Takes a shepherd's MSG_MEMORY_USE. */
void allocator_note_memory(struct allocator *allocator, const struct memory_use *use);
struct memory_report allocator_list_memory(const struct allocator *allocator, struct arena *arena);
/* Once the job has ended or will never start. Kills and removes whatever a killed shepherd has left. */
void allocator_release(struct allocator *allocator, struct run_id run);
/* Leaves running jobs as they are. Accepts NULL. */
void allocator_close(struct allocator *allocator);
