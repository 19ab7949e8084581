#include "core/lifecycle/unreserved.h"

#include "base/size.h"
#include "core/lifecycle/charges.h"
#include "core/lifecycle/messages.h"
#include "core/lifecycle/tables.h"
#include "core/memory_use.h"
#include "core/policy/quotas.h"

enum {
    MIN_REVISION_PAUSE_MS = 50,
    /* The pause between revisions grows with the number of jobs, so that revisions take a small part of the
     * time. */
    JOBS_PER_PAUSE_MS = 5,
};

static size_t alloc_count(const struct running_job *running)
{
    return running->job->allocation->node_allocs.count;
}

static bool reserves_none(const struct node_use *use)
{
    return use->host && !use->alloc->memory_bytes;
}

/* A user's own node is left out of the quotas' sums, as it is for memory that jobs reserve. */
static bool counts_for_quotas(const struct node_use *use)
{
    return reserves_none(use) && !use->alloc->on_user_node;
}

static struct memory_limit partition_cap(const struct core *core, const struct node_use *use)
{
    const struct live_partition *partition = inventory_find_partition(&core->inventory, use->partition);
    if (!partition)
        return (struct memory_limit){ 0 };
    uint64_t per_node = (uint64_t)maybe_or(partition->settings.max_memory_per_node_bytes, 0);
    uint64_t per_cpu = (uint64_t)maybe_or(partition->settings.max_memory_per_cpu_bytes, 0);
    struct memory_limit for_cpus = { MEMORY_LIMIT_PARTITION, number_multiply(per_cpu, use->alloc->cpus) };
    struct memory_limit for_node = { MEMORY_LIMIT_PARTITION, per_node };
    return memory_limit_tighter(memory_limit_tighter((struct memory_limit){ 0 }, for_node), for_cpus);
}

/* Returns what is left of the quota after the memory that jobs have reserved. All of the jobs under the quota
 * that reserve none share this amount. */
static uint64_t unreserved_mb(const struct memory_quota *quota, const struct running_job *running)
{
    uint64_t max_mb = number_multiply(quota->max_mb, quota->is_per_node ? running->size.nodes : 1);
    return amount_less(max_mb, quota->sum ? quota->sum->taken[MEASURE_MEMORY_MB] - quota->sum->measured_mb
                                          : running->size.memory_bytes / MIB);
}

static uint64_t excess_mb(const struct memory_quota *quota, const struct running_job *running)
{
    return amount_less(quota->sum ? quota->sum->measured_mb : running->measured_mb,
                       unreserved_mb(quota, running));
}

/* Returns a key that identifies the set of jobs whose memory the quota adds up. */
static uint64_t scope_of(const struct memory_quota *quota, const struct running_job *running)
{
    return quota->sum ? (uintptr_t)quota->sum : (uintptr_t)running;
}

/* Returns the memory cap for one job on one node. Any one job may use all of a quota's unreserved memory, but
 * if the jobs together exceed it, the largest user has its cap lowered. A node treats its own memory in the
 * same way. `largest` maps a scope to the node_use that uses most. */
static struct memory_limit cap_of(const struct core *core, const struct node_use *use,
                                  const memory_quota_vector *quotas, const struct map *largest)
{
    struct memory_limit cap = partition_cap(core, use);
    if (!counts_for_quotas(use))
        return cap;
    vector_each (quota, quotas) {
        uint64_t excess = excess_mb(quota, use->running);
        uint64_t mb = excess && map_get_id(largest, scope_of(quota, use->running)) == use
                          ? amount_less(use->measured_bytes / MIB, excess)
                          : unreserved_mb(quota, use->running);
        uint64_t bytes = MAX(number_multiply(mb, MIB), MIN_MEMORY_LIMIT_BYTES);
        /* A cap above the node's memory could never be reached, and would only cost a message each time that
         * it changed. */
        if (bytes < use->host->hardware->memory_bytes)
            cap = memory_limit_tighter(cap, (struct memory_limit){ MEMORY_LIMIT_QUOTA, bytes });
    }
    return cap;
}

void unreserved_revise_soon(struct core *core)
{
    struct policy *policy = core->policy;
    if (policy->jobs_under_memory_quota.first)
        policy->caps_due_ms = maybe_of(MIN(policy->caps_revised_ms, core->now_ms) + policy->caps_pause_ms);
}

void unreserved_attach(struct core *core, struct running_job *running)
{
    AUTO_ARENA struct arena arena = { 0 };
    memory_quota_vector quotas = quotas_on_memory(running->user_usage, running->in_partition, &arena);
    for (size_t i = 0; i < alloc_count(running); i++) {
        struct node_use *use = &running->node_uses[i];
        if (!reserves_none(use))
            continue;
        use->memory_cap = cap_of(core, use, &quotas, &(struct map){ 0 });
        running->follows_quota = quotas.count;
    }
    if (running->follows_quota)
        list_append(&core->policy->jobs_under_memory_quota, &running->quota_link);
    if (quotas.count)
        unreserved_revise_soon(core);
}

void unreserved_detach(struct core *core, struct running_job *running)
{
    charges_set_measured(running, 0);
    if (running->follows_quota)
        list_remove(&core->policy->jobs_under_memory_quota, &running->quota_link);
}

static void note_largest(const struct running_job *running, const struct memory_quota *quota,
                         struct map *largest)
{
    for (size_t i = 0; i < alloc_count(running); i++) {
        struct node_use *use = &running->node_uses[i];
        const struct node_use *other = map_get_id(largest, scope_of(quota, running));
        if (counts_for_quotas(use) && (!other || use->measured_bytes >= other->measured_bytes))
            map_put_id(largest, scope_of(quota, running), use);
    }
}

static void revise_caps(struct core *core, const struct running_job *running,
                        const memory_quota_vector *quotas, const struct map *largest)
{
    for (size_t i = 0; i < alloc_count(running); i++) {
        struct node_use *use = &running->node_uses[i];
        if (!reserves_none(use))
            continue;
        struct memory_limit cap = cap_of(core, use, quotas, largest);
        bool has_changed = cap.bytes != use->memory_cap.bytes;
        use->memory_cap = cap;
        if (has_changed)
            messages_send_desired_state(core, tables_find_job(core, use->job), i);
    }
}

void unreserved_revise(struct core *core)
{
    struct policy *policy = core->policy;
    AUTO_ARENA struct arena arena = { 0 };
    VECTOR(struct capped_job {
        const struct running_job *running;
        memory_quota_vector quotas;
    }) capped_jobs = { 0 };
    struct map largest = { 0 };
    inventory_lay_out(&core->inventory);
    ledger_link(&policy->ledger);
    list_each (link, &policy->jobs_under_memory_quota) {
        const struct running_job *running = CONTAINER_OF(link, struct running_job, quota_link);
        memory_quota_vector quotas = quotas_on_memory(running->user_usage, running->in_partition, &arena);
        arena_push(&arena, &capped_jobs, (struct capped_job){ running, quotas });
        vector_each (quota, &quotas) {
            if (excess_mb(quota, running))
                note_largest(running, quota, &largest);
        }
    }
    vector_each (capped_job, &capped_jobs)
        revise_caps(core, capped_job->running, &capped_job->quotas, &largest);
    map_free(&largest, NULL);
    policy->caps_due_ms.set = false;
    policy->caps_revised_ms = core->now_ms;
    policy->caps_pause_ms = MAX((int64_t)capped_jobs.count / JOBS_PER_PAUSE_MS, MIN_REVISION_PAUSE_MS);
}

static void set_measured(struct core *core, struct node_use *use, uint64_t bytes)
{
    struct running_job *running = use->running;
    uint64_t mb = number_divide_up(MIN(bytes, use->host->hardware->memory_bytes), MIB);
    uint64_t before_mb = use->measured_bytes / MIB;
    if (mb == before_mb)
        return;
    node_use_set_measured(use, mb * MIB);
    if (counts_for_quotas(use))
        charges_set_measured(running, running->measured_mb - before_mb + mb);
    core->plan_due |= mb < before_mb;
    if (running->follows_quota)
        unreserved_revise_soon(core);
}

void core_note_memory_use(struct core *core, int64_t now_ms, const char *node,
                          const struct memory_report *report)
{
    const struct host *host = inventory_find_host(&core->inventory, node);
    if (!host)
        return;
    tables_begin_event(core, now_ms);
    struct map by_job = { 0 };
    vector_each (reported, &report->jobs) {
        const struct live_job *job = tables_find_job(core, reported->job);
        if (job && job->record.attempt == reported->attempt)
            map_put_id(&by_job, reported->job, reported);
    }
    list_each (link, &host->node_uses) {
        struct node_use *use = CONTAINER_OF(link, struct node_use, link);
        const struct memory_use *reported = map_get_id(&by_job, use->job);
        if (reserves_none(use))
            set_measured(core, use, reported ? reported->bytes : 0);
    }
    map_free(&by_job, NULL);
}
