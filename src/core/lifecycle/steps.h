/* steps.h: the functions of steps.c. */
#pragma once

#include "core/lifecycle/state.h"

void steps_attach(struct live_run *run, const struct job_step *step);
void steps_detach_all(struct live_run *run);
/* Each is valid until a step of the job starts or ends. */
struct job_step *steps_find(const struct live_job *job, int64_t id);
void steps_stop(struct core *core, struct live_job *job, struct job_step *step, enum stop_cause cause);
/* For a job that is cancelled by command, which the success of its one step does not make completed. */
void steps_disown_success(struct live_job *job);
void steps_repeat_stops(struct core *core, const struct live_job *job, const char *node);
void steps_signal(struct core *core, const struct job_step *step, uint32_t signal);
/* Replaces *total, a clone or NULL, with the sum. */
void steps_add_usage(const struct usage **total, const struct usage *part,
                     void (*add)(struct usage *, const struct usage *));
void steps_keep_series(struct core *core, const struct run_exit *report);
void steps_take_report(struct core *core, struct live_job *job, const char *node,
                       const struct run_exit *report);
/* The job has nothing more on the node, so neither have its steps, whether or not they ever started. */
void steps_leave_node(struct core *core, struct live_job *job, const char *node, enum stop_cause cause);
struct job_step *steps_require(const struct live_job *job, int64_t id, struct error *err);
