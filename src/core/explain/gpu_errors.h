/* gpu_errors.h: explains how a job came to fail, or to be ended, because of its GPUs. */
#pragma once

#include "core/explain/explain.h"
#include "model/known_errors.h"

/* Adds a finding for an error of one of the kinds that concern GPUs, if the job's request and measurements
 * bear it out. `line` is the error as the program wrote it. */
void gpu_errors_explain(struct findings *findings, const struct job_facts *facts, enum known_error_kind kind,
                        const char *line);
/* Returns true if rota ended the job because of its GPUs, and then adds the finding. It also reports a
 * warning of IdleGpuTime that ended nothing. */
bool gpu_errors_explain_ending(struct findings *findings, const struct job_facts *facts);
