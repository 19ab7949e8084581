/* job_trust.h: keeping a job from carrying more trust than the host that it was submitted from.
 *
 * On a trusted node, any process that runs as root or as an operator has an operator's powers. Root and
 * operators on an untrusted node may therefore neither put a job on a trusted node nor reach into a job that
 * runs there. Other users are not affected. */
#pragma once

#include "core/core.h"

/* Fails if the caller is root or an operator on an untrusted host, and `node` is trusted. */
bool job_trust_check_node(const struct core *core, const struct caller *caller, const char *node,
                          struct error *err);
/* Applies job_trust_check_node to each of the step's nodes. */
bool job_trust_check_step(const struct core *core, const struct caller *caller, const struct job_step *step,
                          struct error *err);
/* Applies job_trust_check_node to the job's first node, before an update or a requeue. A job that has not
 * started passes, because admission keeps such a job off trusted nodes. */
bool job_trust_check_run(const struct core *core, const struct caller *caller, const struct job *job,
                         struct error *err);
