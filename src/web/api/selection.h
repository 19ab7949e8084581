/* selection.h: decides which of a job's tasks an action touches. */
#pragma once

#include "client/state_counts.h"
#include "web/api/api_call.h"

enum action {
    ACTION_CANCEL,
    ACTION_HOLD,
    ACTION_RELEASE,
    ACTION_REQUEUE,
    ACTION_RERUN,
};

#define ACTION_COUNT (ACTION_RERUN + 1)

struct selection {
    struct job_ref ref; /* This names the selected tasks and no others. */
    uint32_t states;    /* The states that the tasks may be in when the action reaches them. */
    struct state_counts counts;
    /* The controller counts a block of waiting tasks as one job. This is how many tasks that leaves out. */
    uint64_t uncounted;
    bool is_dry_run;
};

/* Selects the tasks of the job in the call's path that the action suits. The parameter `state` and the body's
 * member `tasks` narrow the choice. If the call has none of these and is no dry run, the selection is the
 * whole job, and the controller alone decides what the action does to it. */
bool selection_make(struct api_call *api, enum action action, const json_t *body, struct selection *selection,
                    struct error *err);
/* Answers a dry run. */
bool selection_reply(struct api_call *api, const struct selection *selection);
/* Adds the member `actions`, which counts by state the jobs that each action would touch. */
bool selection_add_counts(struct api_call *api, const job_vector *jobs, json_t *summary, struct error *err);
