/* allocator.h: the agent's part in confinement. The allocator gives jobs their cores, divides the unreserved
 * memory, passes on GPU readings, and removes leftover cgroups.
 *
 * Every function concerns a job as a whole, and ignores a step or an unknown run. */
#pragma once

#include "model/memory_use.h"
#include "model/tenancy.h"
#include "node/common/spool.h"
#include "wire/agent_messages.h"

struct event_base;
struct allocator;

/* Passes frames on to the run's shepherd, after any frames that allocator_plan made. */
typedef void allocator_sender(void *context, struct run_id run, struct bytes frames);
/* Passes the report on to the controller. */
typedef void allocator_reporter(void *context, const struct memory_report *report);

/* Open the allocator before any shepherd is started. `spool` must outlive the allocator. */
struct allocator *allocator_open(struct event_base *base, const struct spool *spool, allocator_sender *send,
                                 void *context);
/* Call this function for each job that an earlier agent left, before the first allocator_configure. */
void allocator_recall(struct allocator *allocator, struct run_id run);
/* `report` is called soon after each welcome, and after each change in what allocator_list_memory returns. */
void allocator_report_to(struct allocator *allocator, allocator_reporter *report, void *context);
/* Call this function with every welcome, before allocator_configure. */
void allocator_set_tenancy(struct allocator *allocator, enum tenancy tenancy);
/* Call this function with every welcome. `declared` is the hardware that the controller allocates on this
 * node. */
void allocator_configure(struct allocator *allocator, const struct hardware *declared);
/* Chooses the job's cores and appends MSG_CONFINE_PLAN, which the shepherd must get before the launch. */
void allocator_plan(struct allocator *allocator, const struct launch *launch, struct buffer *frames);
/* Frees a suspended job's cores for other jobs, and gives a resized job its new cores. */
void allocator_set_desired(struct allocator *allocator, const struct desired_state *desired);
/* Returns the numbers of the job's `count` CPUs, among those that the controller allocates on this node. A
 * job that is not bound is given free numbers, and keeps them for as long as this agent runs. */
u32_vector allocator_name_cpus(struct allocator *allocator, struct run_id run, uint32_t count,
                               struct arena *arena);
/* Records the figure in a shepherd's MSG_MEMORY_USE. */
void allocator_note_memory(struct allocator *allocator, const struct memory_use *use);
struct memory_report allocator_list_memory(const struct allocator *allocator, struct arena *arena);
/* Call this function once the job has ended or will never start. It also kills and removes whatever a killed
 * shepherd has left in the job's cgroups. */
void allocator_release(struct allocator *allocator, struct run_id run);
/* Call this function instead if the job's shepherd keeps the job's cgroup. */
void allocator_release_claim(struct allocator *allocator, struct run_id run);
/* Soon removes every cgroup of this node that belongs to no job, such as one that a dead shepherd kept. */
void allocator_clean_up(struct allocator *allocator);
/* Leaves running jobs as they are. Accepts NULL. */
void allocator_close(struct allocator *allocator);
