/* job_ids.h: tells the next job id, and leaves a range of ids to another scheduler's history. */
#pragma once

#include "core/core.h"

uint64_t core_next_job_id(const struct core *core);
/* No later job gets an id below `next_id`. Returns the id that the next job will get. */
uint64_t core_skip_job_ids(struct core *core, uint64_t next_id);
