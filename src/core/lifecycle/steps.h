/* steps.h: a job's steps, from their creation to their end. A step holds part of its job's allocation until
 * each of the step's nodes has reported that its tasks have gone. */
#pragma once

#include "core/lifecycle/state.h"

/* Adds a copy of the step to the attempt. */
void steps_attach(struct live_attempt *attempt, const struct job_step *step);
void steps_detach_all(struct live_attempt *attempt);
/* Returns the running step with this id, or NULL. The pointer is valid until a step of the job starts or
 * ends. */
struct job_step *steps_find(const struct live_job *job, int64_t id);
void steps_stop(struct core *core, struct live_job *job, struct job_step *step, enum stop_cause cause);
/* Call this when a user cancels the job. A job that srun made then ends as CANCELLED, even if its one step
 * succeeds. */
void steps_disown_success(struct live_job *job);
/* Sends the node the stop again for each of the job's steps that is stopping there. */
void steps_repeat_stops(struct core *core, const struct live_job *job, const char *node);
void steps_signal(struct core *core, const struct job_step *step, uint32_t signal);
/* Replaces *total, which is a clone or NULL, with a clone of the sum of *total and `part`. */
void steps_add_usage(const struct usage **total, const struct usage *part,
                     void (*add)(struct usage *, const struct usage *));
/* Adds the usage samples in a step's or an attempt's exit report to the changes. */
void steps_keep_series(struct core *core, const struct run_exit *report);
/* Records that the step's tasks on one node have ended. The last node's report ends the step. */
void steps_take_report(struct core *core, struct live_job *job, const char *node,
                       const struct run_exit *report);
/* Ends every step's part on the node, whether or not its tasks ever started, because the job has nothing left
 * there. */
void steps_leave_node(struct core *core, struct live_job *job, const char *node, enum stop_cause cause);
/* Does as steps_find, but fills in `err` if there is no such step. */
struct job_step *steps_require(const struct live_job *job, int64_t id, struct error *err);
/* The nodes hear of the limit now, and again with each steps_repeat_stops. */
void steps_set_limit(struct core *core, struct live_job *job, struct job_step *step, int64_t limit_s);
/* Has one of the step's nodes add a line to the step's errors. `message` must last as long as the changes. */
void steps_send_message(struct core *core, const struct job_step *step, const char *message);
