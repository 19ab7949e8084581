#include "core/lifecycle/hosts.h"

#include "core/lifecycle/attempts.h"
#include "core/lifecycle/resizing.h"
#include "core/lifecycle/runs.h"
#include "core/lifecycle/tables.h"

void hosts_save(struct core *core, struct host *host, const struct node *record)
{
    inventory_set_node(&core->inventory, host, record);
    if (!host->unsaved)
        vector_push(&core->unsaved_hosts, host);
    host->unsaved = true;
    core->plan_due = true;
}

void hosts_forget(struct core *core, struct host *host)
{
    for (size_t i = 0; host->unsaved && i < core->unsaved_hosts.count; i++) {
        if (core->unsaved_hosts.items[i] == host)
            core->unsaved_hosts.items[i] = core->unsaved_hosts.items[--core->unsaved_hosts.count];
    }
    struct arena *arena = &core->changes.arena;
    arena_push(arena, &core->changes.nodes_gone, arena_strdup(arena, host_name(host)));
    inventory_remove_host(&core->inventory, host);
}

u64_vector hosts_jobs(const struct host *host, struct arena *arena)
{
    u64_vector ids = { 0 };
    list_each (link, &host->node_uses)
        arena_push(arena, &ids, CONTAINER_OF(link, struct node_use, link)->job);
    return ids;
}

size_t hosts_alloc_of(const struct live_job *job, const struct host *host)
{
    return (size_t)(runs_find_use(job, host) - job->attempt->node_uses);
}

bool hosts_should_run(const struct core *core, const struct host *host, const struct run_id *run)
{
    const struct live_job *job = tables_find_job(core, run->job);
    return host && job && job->attempt && job->record.attempt == run->attempt && runs_find_use(job, host);
}

void hosts_set_reason(const struct core *core, struct node *record, const char *reason)
{
    record->reason = reason;
    record->reason_uid = 0;
    record->reason_is_operators = false;
    record->reason_ms = core->now_ms;
}

void hosts_lose_jobs(struct core *core, struct host *host)
{
    bool relies_on_leases = core->config->lease_s && !core->config->cut_off_jobs_run_on;
    AUTO_ARENA struct arena arena = { 0 };
    u64_vector ids = hosts_jobs(host, &arena);
    vector_each (id, &ids) {
        struct live_job *job = tables_find_job(core, *id);
        job->attempt->record->left_running |= relies_on_leases && job->record.allocation->unleased;
        runs_lose_alloc(core, job, hosts_alloc_of(job, host));
    }
}

bool hosts_job_outlives(const struct live_job *job, const struct host *host)
{
    return hosts_alloc_of(job, host) && job->record.spec->survives_node_loss &&
           job->record.state != JOB_COMPLETING;
}

void hosts_evict_job(struct core *core, const struct host *host, struct live_job *job)
{
    if (hosts_job_outlives(job, host))
        resizing_give_back_node(core, job, hosts_alloc_of(job, host));
    else
        attempts_stop(core, job, STOP_NODE_LOST);
}

static void evict_later(struct core *core, const struct host *host, const struct live_job *job)
{
    struct arrears *arrears = &core->arrears;
    vector_push(&arrears->evictions,
                (struct eviction){ { job->record.id, job->record.attempt },
                                   arena_strdup(&arrears->eviction_nodes, host_name(host)) });
}

void hosts_evict_more(struct core *core)
{
    struct arrears *arrears = &core->arrears;
    while (arrears->evictions_done < arrears->evictions.count && arrears->changes_allowed) {
        struct eviction eviction = arrears->evictions.items[arrears->evictions_done++];
        arrears->changes_allowed--;
        const struct host *host = inventory_find_host(&core->inventory, eviction.node);
        if (hosts_should_run(core, host, &eviction.run))
            hosts_evict_job(core, host, tables_find_job(core, eviction.run.job));
    }
    if (arrears->evictions_done == arrears->evictions.count) {
        vector_free(&arrears->evictions);
        arena_free(&arrears->eviction_nodes);
        arrears->evictions_done = 0;
    }
}

/* A node that has had notice is down too, but counts as lost, and its jobs run on for their grace time. */
void hosts_resume_evictions(struct core *core)
{
    vector_each (each, &core->inventory.hosts) {
        const struct host *host = *each;
        if (!host->stored->down || (host->stored->lost && !host->stored->removed))
            continue;
        list_each (link, &host->node_uses) {
            const struct node_use *use = CONTAINER_OF(link, struct node_use, link);
            const struct live_job *job = tables_find_job(core, use->job);
            if (job->record.state != JOB_COMPLETING && !use->alloc->leaving)
                evict_later(core, host, job);
        }
    }
}

void hosts_evict_jobs(struct core *core, struct host *host)
{
    /* Without leases, nothing will ever confirm that a silent node's jobs have stopped, so the operator's
     * command has to be enough. */
    if (!host->responding && !core->config->lease_s) {
        hosts_lose_jobs(core, host);
        return;
    }
    AUTO_ARENA struct arena arena = { 0 };
    u64_vector ids = hosts_jobs(host, &arena);
    /* An agent that is stopping cannot wait, and hosts_resume_evictions would not find its jobs. */
    bool may_wait = !host->stored->lost || host->stored->removed;
    vector_each (id, &ids) {
        struct live_job *job = tables_find_job(core, *id);
        if (may_wait && !core->arrears.changes_allowed) {
            evict_later(core, host, job);
            continue;
        }
        core->arrears.changes_allowed -= core->arrears.changes_allowed > 0;
        hosts_evict_job(core, host, job);
    }
}
