/* priority.h: how urgent a job is. Among equals, the earlier submission goes first. */
#pragma once

#include "model/job_spec.h"

/* At least 1, since 0 shows a job that is held. */
uint32_t priority_of(const struct job_spec *spec);
