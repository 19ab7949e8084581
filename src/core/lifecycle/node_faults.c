#include "core/lifecycle/node_faults.h"

#include "base/size.h"
#include "base/text.h"
#include "core/lifecycle/hosts.h"
#include "core/lifecycle/pending.h"
#include "core/lifecycle/tables.h"
#include "core/node_events.h"

/* A drain that comes from a health check or from low memory ends by itself when the fault clears. */
static bool is_drained_for_now(const struct node *record)
{
    return record->unhealthy || record->lacks_memory;
}

/* Drains the node with `fault` as the reason. A NULL `fault` resumes the node. */
static void set_fault(struct core *core, struct host *host, struct node record, const char *fault)
{
    record.drain = fault;
    if (!record.down)
        hosts_set_reason(core, &record, fault);
    hosts_save(core, host, &record);
}

void node_faults_check_memory(struct core *core, struct host *host)
{
    struct node record = *host->stored;
    uint64_t declared = host->hardware->memory_bytes,
             found = record.machine ? record.machine->found_memory_bytes : 0;
    bool lacks = found && found < declared - declared / 10;
    if (lacks ? record.drain && !is_drained_for_now(&record) : !record.lacks_memory)
        return;
    AUTO_ARENA struct arena arena = { 0 };
    const char *fault = arena_printf(&arena, "Low RealMemory (has %" PRIu64 " MiB, declares %" PRIu64 ")",
                                     found / MIB, declared / MIB);
    record.lacks_memory = lacks;
    record.unhealthy = false;
    if (!text_equal(fault, record.reason) || !lacks)
        set_fault(core, host, record, lacks ? fault : NULL);
}

void core_node_checked(struct core *core, int64_t now_ms, const char *name, const char *fault)
{
    tables_begin_event(core, now_ms);
    struct host *host = inventory_find_host(&core->inventory, name);
    if (!host)
        return;
    struct node record = *host->stored;
    bool resumes = !core->config->health_keeps_drain;
    if (!resumes && record.drain && !(fault && is_drained_for_now(&record)))
        return;
    if (!resumes && fault) {
        record.unhealthy = record.lacks_memory = false;
        set_fault(core, host, record, fault);
        return;
    }
    bool is_news = record.unhealthy ? !text_equal(fault, record.reason) : fault && !record.drain;
    record.unhealthy = fault;
    if (is_news)
        set_fault(core, host, record, fault);
}

static void hold_for_prolog(struct core *core, struct live_job *job)
{
    job->record.hold_cause = HOLD_CAUSE_PROLOG;
    job->record.hold = job->record.hold ? job->record.hold : HOLD_USER;
    tables_touch_job(core, job);
    tables_review_soon(core, job);
}

/* Either the node or the job is at fault, so the first failure takes both out of use. A second failure, on
 * another node, shows that the job is at fault, and probably the rest of its array too. Returns whether to
 * drain the node. */
static bool blame_for_prolog(struct core *core, struct live_job *job, const struct host *host)
{
    const struct host **first = job->array ? &job->array->prolog_failed_on : &job->prolog_failed_on;
    *first = *first ? *first : host;
    bool is_first = *first == host;
    hold_for_prolog(core, job);
    if (is_first || !job->array)
        return is_first;
    list_each (link, &job->array->members) {
        struct live_job *member = CONTAINER_OF(link, struct live_job, member_link);
        if (!member->attempt && !member->record.hold)
            hold_for_prolog(core, member);
    }
    return false;
}

static bool is_drained_for_good(const struct host *host)
{
    return host->stored->drain && !is_drained_for_now(host->stored);
}

void core_node_failed(struct core *core, int64_t now_ms, const char *name, const char *fault)
{
    tables_begin_event(core, now_ms);
    struct host *host = inventory_find_host(&core->inventory, name);
    if (!host || is_drained_for_good(host))
        return;
    struct node record = *host->stored;
    record.unhealthy = record.lacks_memory = false;
    set_fault(core, host, record, fault);
}

/* The job is held even if the node is drained already, since the Prolog may have done that itself. */
void core_prolog_failed(struct core *core, int64_t now_ms, const char *name, const struct run_id *run,
                        const char *fault)
{
    tables_begin_event(core, now_ms);
    const struct host *host = inventory_find_host(&core->inventory, name);
    if (hosts_should_run(core, host, run) && blame_for_prolog(core, tables_find_job(core, run->job), host))
        core_node_failed(core, now_ms, name, fault);
    pending_settle(core);
}
