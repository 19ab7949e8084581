/* admission.h: who may use a partition. state.h has the rest of what admission.c offers. */
#pragma once

#include "core/core.h"

bool admission_check_partition(const struct core *core, const struct caller *caller,
                               const struct job_spec *spec, const struct partition *partition,
                               struct error *err);
