/* job_trust.h: keeping a job from carrying more trust than the place that it was submitted from.
 *
 * On a trusted node, whatever runs as root or as an operator has their powers. So from any other node, they
 * can neither put a job there nor reach into one that is there. Other users are not affected. */
#pragma once

#include "core/core.h"

bool job_trust_check_node(const struct core *core, const struct caller *caller, const char *node,
                          struct error *err);
bool job_trust_check_step(const struct core *core, const struct caller *caller, const struct job_step *step,
                          struct error *err);
/* For a change or a requeue. It passes a job that has not started, which admission then confines. */
bool job_trust_check_run(const struct core *core, const struct caller *caller, const struct job *job,
                         struct error *err);
