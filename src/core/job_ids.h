/* job_ids.h: leaves a range of job ids to another scheduler's history. */
#pragma once

#include "core/core.h"

/* No later job gets an id below `next_id`. Returns the id that the next job will get. */
uint64_t core_skip_job_ids(struct core *core, uint64_t next_id);
