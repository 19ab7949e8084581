#include "core/job_ids.h"

#include "core/lifecycle/state.h"

uint64_t core_next_job_id(const struct core *core)
{
    return core->next_id;
}

uint64_t core_skip_job_ids(struct core *core, uint64_t next_id)
{
    core->next_id = MAX(core->next_id, next_id);
    return core->next_id;
}
