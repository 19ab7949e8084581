#include "core/lifecycle/resizing.h"

#include "base/duration.h"
#include "base/hostlist.h"
#include "core/lifecycle/attempts.h"
#include "core/lifecycle/charges.h"
#include "core/lifecycle/endings.h"
#include "core/lifecycle/messages.h"
#include "core/lifecycle/specs.h"
#include "core/lifecycle/tables.h"

#define NODE_COUNT "resources.min_nodes"
#define NODE_NAMES "resources.nodelist"
#define NODE_CPUS "resources.min_cpus_per_node"

static struct allocation *copy_run(const struct live_job *job, struct arena *arena)
{
    return record_copy(arena, &allocation_type, job->record.allocation);
}

/* Charges the job for the time at its old size, and then replaces its allocation with `allocation`. */
static void replace_run(struct core *core, struct live_job *job, struct allocation allocation)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct resource_time on_all_nodes = job_resource_time(&job->record, core->now_ms);
    struct resource_time on_site_nodes = job_resource_time(job_site_part(&arena, &job->record), core->now_ms);
    allocation.before_resize = &on_all_nodes;
    allocation.site_before_resize = job_has_used_user_node(&job->record) ? &on_site_nodes : NULL;
    charges_settle(core, job);
    attempts_detach(core, job);
    job->record.billing_thousandths = charges_billing(core, job->record.spec, &allocation);
    attempts_attach(core, job, &allocation);
    job->record.node_count = (uint32_t)allocation.node_allocs.count;
    core->plan_due = true;
    tables_touch_job(core, job);
}

static bool asks(const struct job_changes *changes, const char *field)
{
    return strings_contain(&changes->fields, field);
}

bool resizing_is_asked(const struct live_job *job, const struct job_changes *changes)
{
    return job->attempt &&
           (asks(changes, NODE_COUNT) || asks(changes, NODE_NAMES) || asks(changes, NODE_CPUS));
}

static bool check_running(const struct live_job *job, uint64_t id, struct error *err)
{
    return (job && job->record.state == JOB_RUNNING) ||
           error_set(err, ERR_JOB_NOT_RUNNING, "job %" PRIu64 " is not running, so it cannot change size",
                     id);
}

static bool check_alone(const struct job_changes *changes, struct error *err)
{
    bool alone = !changes->dependency && !changes->throttle.set && !changes->end_ms.set &&
                 !changes->time_limit_change_s.set;
    vector_each (field, &changes->fields)
        alone &= text_list_has(NODE_COUNT ",resources.max_nodes," NODE_NAMES "," NODE_CPUS, *field);
    return alone || error_set(err, ERR_INVALID, "change a running job's size in an update of its own");
}

static struct node_alloc *alloc_on(const struct allocation *allocation, const char *node)
{
    vector_each (alloc, &allocation->node_allocs) {
        if (text_equal(alloc->node, node))
            return alloc;
    }
    return NULL;
}

static bool keep_named(struct allocation *allocation, const char *list, struct arena *arena,
                       struct error *err)
{
    string_vector names = { 0 };
    if (!hostlist_expand(arena, text_or(list, ""), &names, err))
        return false;
    struct map unmatched = { 0 };
    vector_each (name, &names)
        map_put_text(&unmatched, *name, allocation);
    vector_each (alloc, &allocation->node_allocs) {
        alloc->leaving |= !map_get_text(&unmatched, alloc->node);
        map_put_text(&unmatched, alloc->node, NULL);
    }
    const struct map_entry *not_held = map_next(&unmatched, NULL);
    bool all_held =
        !not_held || error_set(err, ERR_NO_NODE, "the job does not hold %.60s; to get more, use `rota grow`",
                               not_held->key);
    map_free(&unmatched, NULL);
    return all_held;
}

static bool keep_first(struct allocation *allocation, uint32_t count, struct error *err)
{
    uint32_t kept = 0;
    vector_each (alloc, &allocation->node_allocs) {
        alloc->leaving |= kept == count;
        kept += !alloc->leaving;
    }
    return kept == count ||
           error_set(err, ERR_NODE_COUNT, "the job holds only %u node%s; to get more, use `rota grow`", kept,
                     text_plural(kept));
}

static uint32_t cpus_in_steps(const struct allocation *allocation, const char *node)
{
    uint32_t max = 0, apart = 0;
    vector_each (step, &allocation->steps) {
        vector_each (alloc, &step->node_allocs) {
            uint32_t cpus = !alloc->released && text_equal(alloc->node, node) ? alloc->cpus : 0;
            max = MAX(max, cpus);
            apart += step->takes_cpus ? cpus : 0;
        }
    }
    return MAX(max, apart);
}

/* Reduces the job to `cpus` on each node. Memory that was requested per CPU shrinks with the CPUs. */
static bool keep_cpus(const struct job *job, struct allocation *allocation, uint32_t cpus, struct error *err)
{
    bool any_has_them = false;
    vector_each (alloc, &allocation->node_allocs) {
        any_has_them |= alloc->cpus >= cpus;
        if (alloc->leaving || alloc->cpus <= cpus)
            continue;
        if (cpus < MAX(cpus_in_steps(allocation, alloc->node), 1))
            return error_set(err, ERR_BUSY,
                             "the job needs %u CPUs on %s for now; keep those, or wait for its steps to end",
                             MAX(cpus_in_steps(allocation, alloc->node), 1), alloc->node);
        if (job->memory.basis == MEMORY_PER_CPU)
            alloc->memory_bytes = MIN(alloc->memory_bytes, number_multiply(job->memory.bytes, cpus));
        alloc->price = alloc->price * cpus / alloc->cpus;
        alloc->tasks = MAX((uint32_t)((uint64_t)alloc->tasks * cpus / alloc->cpus), 1);
        alloc->cpus = cpus;
    }
    return any_has_them ||
           error_set(err, ERR_INVALID,
                     "the job holds fewer than %u CPUs on each node; to get more, use `rota grow`", cpus);
}

bool resizing_shrink(struct core *core, struct live_job *job, const struct job_changes *changes,
                     bool only_check, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct resources *wanted = &changes->values.resources;
    struct allocation *allocation = copy_run(job, &arena);
    if (!check_running(job, job->record.id, err) || !check_alone(changes, err) ||
        (asks(changes, NODE_NAMES) && !keep_named(allocation, wanted->nodelist, &arena, err)) ||
        (asks(changes, NODE_COUNT) && !keep_first(allocation, wanted->min_nodes, err)) ||
        (asks(changes, NODE_CPUS) && !keep_cpus(&job->record, allocation, wanted->min_cpus_per_node, err)))
        return false;
    if (allocation->node_allocs.items[0].leaving)
        return error_set(err, ERR_NODE_COUNT,
                         "the job must keep its first node, %s; to give back all, cancel it",
                         allocation->node_allocs.items[0].node);
    if (only_check)
        return true;
    replace_run(core, job, *allocation);
    messages_send_desired_states(core, job);
    return true;
}

void resizing_give_back_node(struct core *core, struct live_job *job, size_t alloc)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct allocation *allocation = copy_run(job, &arena);
    allocation->node_allocs.items[alloc].leaving = true;
    replace_run(core, job, *allocation);
    messages_send_desired_state(core, job, alloc);
}

static void remove_given_back(struct allocation *allocation)
{
    size_t kept = 0;
    vector_each (alloc, &allocation->node_allocs) {
        if (!alloc->leaving || !alloc->released)
            allocation->node_allocs.items[kept++] = *alloc;
    }
    allocation->node_allocs.count = kept;
}

/* Replacing an allocation costs as much as its width. So while many nodes are still leaving, those that have
 * been released stay listed until they are the greater half. Other jobs may use them meanwhile. */
static bool is_removal_due(const struct allocation *allocation)
{
    enum {
        FEW_NODES = 16
    };
    size_t leaving = 0, released = 0;
    vector_each (alloc, &allocation->node_allocs) {
        leaving += alloc->leaving;
        released += alloc->leaving && alloc->released;
    }
    return leaving - released <= MAX(released, FEW_NODES);
}

bool resizing_drop_if_given_back(struct core *core, struct live_job *job, size_t alloc)
{
    if (!job->record.allocation->node_allocs.items[alloc].leaving || job->record.state == JOB_COMPLETING)
        return false;
    if (!is_removal_due(job->record.allocation))
        return true;
    AUTO_ARENA struct arena arena = { 0 };
    struct allocation *allocation = copy_run(job, &arena);
    remove_given_back(allocation);
    replace_run(core, job, *allocation);
    return true;
}

bool resizing_admit_growth(struct core *core, const struct caller *caller, struct job_spec *spec,
                           struct error *err)
{
    const struct live_job *job = tables_find_job(core, spec->grows);
    if (!check_running(job, spec->grows, err))
        return false;
    const struct job *record = &job->record;
    if (!caller_may_act_for(caller, record->spec->uid))
        return error_set(err, ERR_PERMISSION, "job %" PRIu64 " is another user's; ask them", record->id);
    if (spec->kind == JOB_BATCH || spec->resources.licenses.count)
        return error_set(err, ERR_INVALID,
                         "a request to grow can have no script and no licences; use `rota grow`");
    spec->uid = record->spec->uid;
    spec->gid = record->spec->gid;
    spec->partition = record->allocation->partition;
    spec->account = record->spec->account;
    spec->qos = record->spec->qos;
    spec->reservation = record->spec->reservation;
    int64_t spent_s =
        record->time_limit_s < DURATION_UNLIMITED ? job_elapsed_ms(record, core->now_ms) / 1000 : 0;
    spec->time_limit_s = maybe_of(MAX(record->time_limit_s - spent_s, 1));
    spec->min_time_s = spec->deadline_ms = (struct maybe){ 0 };
    return true;
}

/* Adds a node allocation to `allocation`. Returns false if the job has that node already and cannot grow
 * there: running processes cannot be handed more devices, and a node that the job is leaving is not yet free.
 */
static bool merge(struct allocation *allocation, const struct node_alloc *given, struct arena *arena)
{
    struct node_alloc *alloc = alloc_on(allocation, given->node);
    if (!alloc) {
        arena_push(arena, &allocation->node_allocs, *given);
        return true;
    }
    alloc->cpus += given->cpus;
    alloc->tasks += given->tasks;
    alloc->price += given->price;
    alloc->memory_bytes += alloc->memory_bytes ? given->memory_bytes : 0;
    return !alloc->leaving && !alloc->released && !given->gres.count && !given->gpus.count;
}

void resizing_grow(struct core *core, struct live_job *request, const struct allocation *given)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct live_job *job = tables_find_job(core, request->record.spec->grows);
    bool wanted = job && job->record.state == JOB_RUNNING &&
                  job->record.allocation->start_ms <= request->record.submit_ms;
    struct allocation *allocation = wanted ? copy_run(job, &arena) : NULL;
    if (wanted)
        remove_given_back(allocation);
    size_t had = wanted ? allocation->node_allocs.count : 0;
    vector_each (alloc, &given->node_allocs)
        wanted = wanted && merge(allocation, alloc, &arena);
    endings_finish(core, request, wanted ? JOB_COMPLETED : JOB_CANCELLED, REASON_NONE);
    if (!wanted)
        return;
    replace_run(core, job, *allocation);
    const struct job *snapshot = specs_snapshot_job(core, job);
    for (size_t i = had; i < allocation->node_allocs.count; i++)
        messages_launch(core, job, snapshot, i);
    messages_send_desired_states(core, job);
    messages_notify(core, job, false);
}
