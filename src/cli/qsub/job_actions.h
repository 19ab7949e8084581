/* job_actions.h: sends commands that were worked out for each job apart. The jobs whose commands are equal
 * share one request. */
#pragma once

#include "cli/qsub/selectors.h"

enum {
    COMMANDS_PER_ACTION = 2
};

struct planned_action {
    struct job_ref ref;
    /* These are sent in order, until one is refused. Any of them may be NULL. */
    const struct job_command *commands[COMMANDS_PER_ACTION];
    struct job_refusal outcome; /* The code is ERR_NONE unless the action has failed. */
    const char *report;         /* The caller may keep here what to print after a success. */
};

typedef VECTOR(struct planned_action) action_vector;

/* Returns a command that has only a verb. */
const struct job_command *job_actions_plain(struct arena *arena, enum job_verb verb);
/* Makes the action fail, so that none of its commands is sent. */
void job_actions_fail(struct arena *arena, struct planned_action *action, const struct error *err);
/* Carries out the actions that have not failed, and fills in their outcomes. */
void job_actions_send(struct cluster_cache *cache, action_vector *actions);
