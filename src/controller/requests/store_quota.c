#include "controller/requests/store_quota.h"

#include "base/size.h"
#include "core/store_limit.h"
#include "os/clock.h"

#include <string.h>

#define DAY_MS (24 * 3600 * 1000.0)
/* Whatever one job stores beyond this size counts as oversize, and only a small part of the quota is for
 * oversize bytes. The quota can thus be generous to many ordinary jobs, and still stop a few huge jobs early.
 */
#define ORDINARY_JOB_BYTES (256 * KIB)
/* When an array task ends, its record is charged only up to this size. The array has paid for the rest in
 * advance. */
#define ORDINARY_RECORD_BYTES (4 * KIB)

enum {
    OVERSIZE_PARTS = 100,
    REMEMBERED_PAYLOADS = 512,
    STORED_CONDITION_BYTES = 16,
};

/* One user's recent additions. Each of the two counts falls steadily, by the size of its limit in a day. */
struct store_quota {
    double bytes, oversize_bytes;
    int64_t drained_ms;
    /* The first bytes of the hashes of the payloads that were charged recently. */
    uint64_t payloads[REMEMBERED_PAYLOADS];
};

struct store_quotas {
    struct map by_user; /* From a uid to its struct store_quota. */
};

static uint64_t limit_of(const struct controller *controller)
{
    return core_config(controller->core)->max_stored_bytes_per_user;
}

static uint64_t beyond(uint64_t bytes, uint64_t allowance)
{
    return bytes - MIN(bytes, allowance);
}

static struct store_quota *quota_of(struct controller *controller, uint32_t uid)
{
    struct store_quota *quota = map_get_id(&controller->store_quotas->by_user, uid);
    if (!quota)
        map_put_id(&controller->store_quotas->by_user, uid, quota = xcalloc(1, sizeof *quota));
    int64_t now_ms = clock_steady_ms();
    double drained = (double)limit_of(controller) * (double)(now_ms - quota->drained_ms) / DAY_MS;
    quota->bytes = MAX(quota->bytes - drained, 0);
    quota->oversize_bytes = MAX(quota->oversize_bytes - drained / OVERSIZE_PARTS, 0);
    quota->drained_ms = now_ms;
    return quota;
}

static void add(struct store_quota *quota, uint64_t bytes)
{
    quota->bytes += (double)bytes;
    quota->oversize_bytes += (double)beyond(bytes, ORDINARY_JOB_BYTES);
}

static uint64_t prefix_of(struct bytes hash)
{
    uint64_t prefix;
    memcpy(&prefix, hash.data, sizeof prefix);
    return prefix;
}

static uint64_t record_bytes(const struct job_spec *spec, const struct dependency *dependency)
{
    return record_size(&job_spec_type, spec) +
           (dependency ? dependency->conditions.count * STORED_CONDITION_BYTES : 0);
}

struct store_cost store_quota_price(struct controller *controller, const struct submit_request *request,
                                    size_t context_bytes)
{
    const struct submission *submission = &request->submission;
    const struct job_spec *spec = &submission->spec;
    const struct store_quota *quota = quota_of(controller, spec->uid);
    /* An array's dependency is not counted for each task, because a task that has started has no dependency
     * left. */
    struct store_cost cost = { .uid = spec->uid,
                               .record_bytes =
                                   record_bytes(spec, submission->array ? NULL : &submission->dependency),
                               .hashes = { spec->script_hash, spec->context_hash } };
    const size_t sizes[] = { request->script.size, context_bytes };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        uint64_t prefix = prefix_of(cost.hashes[i]);
        cost.payload_bytes += quota->payloads[prefix % REMEMBERED_PAYLOADS] == prefix ? 0 : sizes[i];
    }
    AUTO_RANGES struct ranges tasks = { 0 };
    if (submission->array && ranges_parse(&tasks, submission->array, &(struct error){ 0 })) {
        cost.tasks = ranges_count(&tasks);
        cost.payload_bytes += strlen(submission->array);
    }
    return cost;
}

static uint64_t advance_of(const struct store_cost *cost)
{
    return cost->tasks * beyond(cost->record_bytes, ORDINARY_RECORD_BYTES);
}

bool store_quota_check(struct controller *controller, const struct store_cost *cost, struct error *err)
{
    const struct store_quota *quota = quota_of(controller, cost->uid);
    uint64_t limit = limit_of(controller), bytes = cost->payload_bytes + cost->record_bytes,
             oversize = beyond(cost->payload_bytes, ORDINARY_JOB_BYTES) +
                        beyond(cost->record_bytes, ORDINARY_JOB_BYTES);
    if (oversize && quota->oversize_bytes + (double)oversize > (double)limit / OVERSIZE_PARTS)
        return error_set(
            err, ERR_TOO_LARGE,
            "the job's script, environment and options come to %s, and your jobs of over %" PRIu64
            "K may add only %s a day to the store (a hundredth of MaxStoredBytesPerUser); keep "
            "large data in files, or submit it later",
            size_text(bytes).text, ORDINARY_JOB_BYTES / KIB, size_text(limit / OVERSIZE_PARTS).text);
    if (advance_of(cost) && quota->bytes + (double)(bytes + advance_of(cost)) > (double)limit)
        return error_set(err, ERR_TOO_LARGE,
                         "each of the array's %" PRIu64 " tasks would store %" PRIu64
                         " bytes of arguments and options, which takes you over your limit of %s a day "
                         "(MaxStoredBytesPerUser); have the tasks read them from a file",
                         cost->tasks, cost->record_bytes, size_text(limit).text);
    return quota->bytes + (double)bytes <= (double)limit ||
           error_set(err, ERR_TOO_LARGE,
                     "your jobs have added their limit of %s a day to the store (MaxStoredBytesPerUser); "
                     "submit it later, and let jobs share one script and environment, as an array's tasks do",
                     size_text(limit).text);
}

void store_quota_charge(struct controller *controller, const struct store_cost *cost)
{
    struct store_quota *quota = quota_of(controller, cost->uid);
    add(quota, cost->payload_bytes);
    quota->bytes += (double)advance_of(cost);
    for (size_t i = 0; i < COUNT_OF(cost->hashes); i++)
        quota->payloads[prefix_of(cost->hashes[i]) % REMEMBERED_PAYLOADS] = prefix_of(cost->hashes[i]);
}

void store_quota_charge_ended(struct controller *controller, const struct changes *changes)
{
    vector_each (job, &changes->ended) {
        uint64_t bytes = record_bytes(job->spec, job->dependency);
        bool was_paid_for = job->task.set && job->allocation && job->attempt == 1;
        add(quota_of(controller, job->spec->uid), was_paid_for ? MIN(bytes, ORDINARY_RECORD_BYTES) : bytes);
    }
    vector_each (step, &changes->ended_steps)
        quota_of(controller, step->uid)->bytes += (double)record_size(&job_step_type, step);
}

static int64_t wait_ms(void *context, uint32_t uid, uint64_t record_bytes)
{
    struct controller *controller = context;
    const struct store_quota *quota = quota_of(controller, uid);
    uint64_t oversize = beyond(record_bytes, ORDINARY_JOB_BYTES);
    double limit = (double)MAX(limit_of(controller), 1), level = quota->bytes + (double)record_bytes;
    if (oversize)
        level = MAX(level, (quota->oversize_bytes + (double)oversize) * OVERSIZE_PARTS);
    return level <= limit ? 0 : 1 + (int64_t)(MIN((level - limit) / limit, 1) * DAY_MS);
}

void store_quota_limit_core(struct controller *controller)
{
    core_set_store_limit(controller->core, (struct store_limit){ wait_ms, controller });
}

void store_quotas_open(struct controller *controller)
{
    controller->store_quotas = xcalloc(1, sizeof *controller->store_quotas);
}

void store_quotas_close(struct controller *controller)
{
    map_free(&controller->store_quotas->by_user, free);
    free(controller->store_quotas);
}
