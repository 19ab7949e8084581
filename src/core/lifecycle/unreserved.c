/* A job that reserves no memory counts at its measured use, and has a cap from its partition and its quotas.
 * Its node holds it to that cap, and to what other jobs leave there. */
#include "core/lifecycle/policy_state.h"

#include "base/size.h"
#include "core/memory_use.h"
#include "core/policy/quotas.h"

enum {
    MIN_REVISION_PAUSE_MS = 50,
    JOBS_PER_PAUSE_MS =
        5, /* The pause grows with the jobs, so that revisions take a small part of the time. */
};

static size_t alloc_count(const struct charge *charge)
{
    return charge->job->run->node_allocs.count;
}

static bool reserves_none(const struct holding *holding)
{
    return holding->host && !holding->alloc->memory_bytes;
}

/* As with what jobs reserve, a user's own node is left out of the sums. */
static bool counts_for_quotas(const struct holding *holding)
{
    return reserves_none(holding) && !holding->alloc->on_user_node;
}

static struct memory_limit partition_cap(const struct core *core, const struct holding *holding)
{
    const struct live_partition *partition = inventory_find_partition(&core->inventory, holding->partition);
    if (!partition)
        return (struct memory_limit){ 0 };
    uint64_t per_node = (uint64_t)maybe_or(partition->settings.max_memory_per_node_bytes, 0);
    uint64_t per_cpu = (uint64_t)maybe_or(partition->settings.max_memory_per_cpu_bytes, 0);
    struct memory_limit for_cpus = { MEMORY_LIMIT_PARTITION, number_multiply(per_cpu, holding->alloc->cpus) };
    struct memory_limit for_node = { MEMORY_LIMIT_PARTITION, per_node };
    return memory_limit_tighter(memory_limit_tighter((struct memory_limit){ 0 }, for_node), for_cpus);
}

/* What reservations leave of the quota, for all of the jobs under it that reserve none. */
static uint64_t unreserved_mb(const struct memory_quota *quota, const struct charge *charge)
{
    return amount_less(quota->most_mb, quota->sum
                                           ? quota->sum->taken[MEASURE_MEMORY_MB] - quota->sum->measured_mb
                                           : charge->bulk.memory_bytes / MIB);
}

static uint64_t excess_mb(const struct memory_quota *quota, const struct charge *charge)
{
    return amount_less(quota->sum ? quota->sum->measured_mb : charge->measured_mb,
                       unreserved_mb(quota, charge));
}

/* Stands for the jobs that the quota adds up. */
static uint64_t scope_of(const struct memory_quota *quota, const struct charge *charge)
{
    return quota->sum ? (uintptr_t)quota->sum : (uintptr_t)charge;
}

/* As on a node, any one holding may use all that is unreserved, but the largest pays for an excess. `largest`
 * maps a scope to that holding. */
static struct memory_limit cap_of(const struct core *core, const struct holding *holding,
                                  const memory_quota_vector *quotas, const struct map *largest)
{
    struct memory_limit cap = partition_cap(core, holding);
    if (!counts_for_quotas(holding))
        return cap;
    vector_each (quota, quotas) {
        uint64_t excess = excess_mb(quota, holding->charge);
        uint64_t mb = excess && map_get_id(largest, scope_of(quota, holding->charge)) == holding
                          ? amount_less(holding->measured_bytes / MIB, excess)
                          : unreserved_mb(quota, holding->charge);
        uint64_t bytes = MAX(number_multiply(mb, MIB), MIN_MEMORY_LIMIT_BYTES);
        /* A cap that the node could not reach would only cost a message each time that it moved. */
        if (bytes < holding->host->hardware->memory_bytes)
            cap = memory_limit_tighter(cap, (struct memory_limit){ MEMORY_LIMIT_QUOTA, bytes });
    }
    return cap;
}

void unreserved_revise_soon(struct core *core)
{
    struct policy *policy = core->policy;
    if (policy->quota_followers.first)
        policy->caps_due_ms = maybe_of(MIN(policy->caps_revised_ms, core->now_ms) + policy->caps_pause_ms);
}

void unreserved_attach(struct core *core, struct charge *charge)
{
    AUTO_ARENA struct arena arena = { 0 };
    memory_quota_vector quotas = quotas_on_memory(charge->claimant, charge->in_partition, &arena);
    for (size_t i = 0; i < alloc_count(charge); i++) {
        struct holding *holding = &charge->holdings[i];
        if (!reserves_none(holding))
            continue;
        holding->memory_cap = cap_of(core, holding, &quotas, &(struct map){ 0 });
        charge->follows_quota = quotas.count;
    }
    if (charge->follows_quota)
        list_append(&core->policy->quota_followers, &charge->quota_link);
    if (quotas.count)
        unreserved_revise_soon(core);
}

void unreserved_detach(struct core *core, struct charge *charge)
{
    charges_set_measured(charge, 0);
    if (charge->follows_quota)
        list_remove(&core->policy->quota_followers, &charge->quota_link);
}

static void note_largest(const struct charge *charge, const struct memory_quota *quota, struct map *largest)
{
    for (size_t i = 0; i < alloc_count(charge); i++) {
        struct holding *holding = &charge->holdings[i];
        const struct holding *other = map_get_id(largest, scope_of(quota, charge));
        if (counts_for_quotas(holding) && (!other || holding->measured_bytes >= other->measured_bytes))
            map_put_id(largest, scope_of(quota, charge), holding);
    }
}

static void revise_caps(struct core *core, const struct charge *charge, const memory_quota_vector *quotas,
                        const struct map *largest)
{
    for (size_t i = 0; i < alloc_count(charge); i++) {
        struct holding *holding = &charge->holdings[i];
        if (!reserves_none(holding))
            continue;
        struct memory_limit cap = cap_of(core, holding, quotas, largest);
        bool has_changed = cap.bytes != holding->memory_cap.bytes;
        holding->memory_cap = cap;
        if (has_changed)
            runs_send_wish(core, jobs_find(core, holding->job), i);
    }
}

void unreserved_revise(struct core *core)
{
    struct policy *policy = core->policy;
    AUTO_ARENA struct arena arena = { 0 };
    VECTOR(struct follower {
        const struct charge *charge;
        memory_quota_vector quotas;
    }) followers = { 0 };
    struct map largest = { 0 };
    inventory_lay_out(&core->inventory);
    ledger_link(&policy->ledger);
    list_each (link, &policy->quota_followers) {
        const struct charge *charge = CONTAINER_OF(link, struct charge, quota_link);
        memory_quota_vector quotas = quotas_on_memory(charge->claimant, charge->in_partition, &arena);
        arena_push(&arena, &followers, (struct follower){ charge, quotas });
        vector_each (quota, &quotas) {
            if (excess_mb(quota, charge))
                note_largest(charge, quota, &largest);
        }
    }
    vector_each (follower, &followers)
        revise_caps(core, follower->charge, &follower->quotas, &largest);
    map_free(&largest, NULL);
    policy->caps_due_ms.set = false;
    policy->caps_revised_ms = core->now_ms;
    policy->caps_pause_ms = MAX((int64_t)followers.count / JOBS_PER_PAUSE_MS, MIN_REVISION_PAUSE_MS);
}

static void set_measured(struct core *core, struct holding *holding, uint64_t bytes)
{
    struct charge *charge = holding->charge;
    uint64_t mb = number_divide_up(MIN(bytes, holding->host->hardware->memory_bytes), MIB);
    uint64_t before_mb = holding->measured_bytes / MIB;
    if (mb == before_mb)
        return;
    holding_set_measured(holding, mb * MIB);
    if (counts_for_quotas(holding))
        charges_set_measured(charge, charge->measured_mb - before_mb + mb);
    core->plan_due |= mb < before_mb;
    if (charge->follows_quota)
        unreserved_revise_soon(core);
}

void core_note_memory_use(struct core *core, int64_t now_ms, const char *node,
                          const struct memory_report *report)
{
    const struct host *host = inventory_find_host(&core->inventory, node);
    if (!host)
        return;
    core_begin(core, now_ms);
    struct map by_job = { 0 };
    vector_each (use, &report->jobs) {
        const struct live_job *job = jobs_find(core, use->job);
        if (job && job->record.attempt == use->attempt)
            map_put_id(&by_job, use->job, use);
    }
    list_each (link, &host->holdings) {
        struct holding *holding = CONTAINER_OF(link, struct holding, link);
        const struct memory_use *use = map_get_id(&by_job, holding->job);
        if (reserves_none(holding))
            set_measured(core, holding, use ? use->bytes : 0);
    }
    map_free(&by_job, NULL);
}
