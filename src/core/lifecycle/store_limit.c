#include "core/lifecycle/store_limit.h"

#include "base/size.h"
#include "core/lifecycle/specs.h"

void core_set_store_limit(struct core *core, struct store_limit limit)
{
    core->store_limit = limit;
}

static int64_t wait_ms(const struct core *core, uint32_t uid, uint64_t record_bytes)
{
    const struct store_limit *limit = &core->store_limit;
    return limit->wait_ms ? limit->wait_ms(limit->context, uid, record_bytes) : 0;
}

int64_t store_limit_wait_ms(const struct core *core, const struct live_job *job)
{
    if (job->record.attempt == 1)
        return 0;
    AUTO_ARENA struct arena arena = { 0 };
    return wait_ms(core, job->record.spec->uid, record_size(&job_spec_type, specs_whole(job, &arena)));
}

bool store_limit_check(const struct core *core, uint32_t uid, uint64_t record_bytes, struct error *err)
{
    return !wait_ms(core, uid, record_bytes) ||
           error_set(err, ERR_TOO_LARGE,
                     "the owner's jobs and steps have used their allowance in the store "
                     "(MaxStoredBytesPerUser is %s a day); try again later, or ask an operator to raise it",
                     size_text(core->config->max_stored_bytes_per_user).text);
}
