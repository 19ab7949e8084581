/* views.c: listing jobs, nodes and partitions. core/core.h and core/cluster_views.h declare these
 * functions. */
#include "base/hostlist.h"
#include "core/cluster_views.h"
#include "core/lifecycle/arrays.h"
#include "core/lifecycle/jobs.h"
#include "core/lifecycle/pending.h"
#include "core/lifecycle/specs.h"
#include "core/lifecycle/tables.h"

/* One page of a listing looks at no more than this many jobs, however few of them it lists. */
enum {
    SCAN_LIMIT = 20000
};

const struct config *core_config(const struct core *core)
{
    return core->config;
}

bool core_is_live(const struct core *core, uint64_t id)
{
    return tables_find_job(core, id) || tables_find_array(core, id);
}

struct job_counts core_job_counts(const struct core *core)
{
    return core->counts;
}

const gres_vector *core_used_licenses(const struct core *core)
{
    return &core->inventory.used_licenses;
}

const struct hardware *core_node_hardware(const struct core *core, const char *name)
{
    const struct host *host = inventory_find_host(&core->inventory, name);
    return host ? host->hardware : NULL;
}

const struct machine *core_node_machine(const struct core *core, const char *name)
{
    const struct host *host = inventory_find_host(&core->inventory, name);
    return host ? host->stored->machine : NULL;
}

static void list_job(struct core *core, const struct live_job *job, const struct job_filter *filter,
                     struct arena *arena, job_vector *jobs)
{
    if (!job || !jobs_pass_filter(job, filter))
        return;
    struct job view = specs_export_job(job, arena);
    if (!job->attempt)
        pending_describe(core, job, arena, &view);
    arena_push(arena, jobs, view);
}

const struct job *core_find_job(struct core *core, uint64_t id, struct arena *arena)
{
    job_vector found = { 0 };
    list_job(core, tables_find_job(core, id), &(struct job_filter){ 0 }, arena, &found);
    return found.items;
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Returns, in order, the ids above `after` that the filter's job references name. An id may appear twice. */
static u64_vector named_ids(const struct core *core, const struct job_filter *filter, uint64_t after,
                            struct arena *arena)
{
    u64_vector ids = { 0 };
    vector_each (ref, &filter->jobs) {
        const struct live_array *array = tables_find_array(core, ref->id);
        AUTO_RANGES struct ranges tasks = { 0 };
        if (!array && !ref->tasks && ref->id > after)
            arena_push(arena, &ids, ref->id);
        if (!array || (ref->tasks && !ranges_parse(&tasks, ref->tasks, &(struct error){ 0 })))
            continue;
        list_each (link, &array->members) {
            const struct live_job *job = CONTAINER_OF(link, struct live_job, member_link);
            if (job->record.id > after && (!ref->tasks || arrays_has_any(job, &tasks)))
                arena_push(arena, &ids, job->record.id);
        }
    }
    vector_sort(&ids, compare_ids);
    return ids;
}

bool core_list_jobs(struct core *core, const struct job_filter *filter, uint64_t *after, size_t max,
                    struct arena *arena, job_vector *jobs)
{
    size_t full = jobs->count + max;
    if (filter->jobs.count) {
        u64_vector ids = named_ids(core, filter, *after, arena);
        vector_each (id, &ids) {
            if (jobs->count == full)
                return true;
            if (*id != *after)
                list_job(core, tables_find_job(core, *id), filter, arena, jobs);
            *after = *id;
        }
        return false;
    }
    size_t index = tables_seek_job(core, *after + 1), end = MIN(index + SCAN_LIMIT, core->slots.count);
    for (; index < end && jobs->count < full; index++) {
        list_job(core, core->slots.items[index].job, filter, arena, jobs);
        *after = core->slots.items[index].id;
    }
    return index < core->slots.count;
}

/* The planner counts a GPU that is out of service as used, but a listing counts only those that jobs hold. It
 * leaves out the agent's report, which says no more than the numbered list. */
static void view_gpus(const struct host *host, struct arena *arena, struct node *view)
{
    if (view->machine && view->machine->gpu_report.gpus.count) {
        struct machine *machine = arena_copy(arena, view->machine, sizeof *machine);
        machine->gpu_report.gpus.count = 0;
        view->machine = machine;
    }
    if (!view->gpus.count)
        return;
    view->gpus.items = arena_copy(arena, view->gpus.items, view->gpus.count * sizeof *view->gpus.items);
    list_each (link, &host->node_uses) {
        const struct node_use *use = CONTAINER_OF(link, struct node_use, link);
        for (size_t i = 0; i < use->alloc->gpus.count; i++) {
            uint32_t number = host_gpu_of(host, use->alloc, i);
            if (number < view->gpus.count)
                arena_push(arena, &view->gpus.items[number].jobs, use->job);
        }
    }
    uint32_t number = 0;
    for (size_t entry = 0; entry < view->used_gres.count; entry++) {
        const struct gres *offered = &view->hardware.gres.items[entry];
        for (uint64_t left = gres_is_gpu(offered) ? offered->count : 0; left; left--, number++) {
            view->gpus.items[number].memory_bytes = host_gpu_memory_bytes(host, number);
            view->used_gres.items[entry].count -=
                !host_gpu_is_open(host, number) && !view->gpus.items[number].jobs.count;
        }
    }
}

static struct node view_of(const struct core *core, const struct host *host, struct arena *arena)
{
    struct node view = *host->stored;
    view.hardware = *host->hardware;
    view.features = host_listed_features(host, arena);
    view.weight = inventory_weight_of(host);
    view.declared_host = host->config ? host->config->host_name : NULL;
    view.responding = host->responding;
    view.power = host->power;
    view.used_cpus = (uint32_t)host->used_cpus;
    view.used_memory_bytes = host->used_memory_bytes;
    for (size_t i = 0; i < view.hardware.gres.count; i++) {
        const struct gres *gres = &view.hardware.gres.items[i];
        arena_push(arena, &view.used_gres, (struct gres){ gres->name, gres->type, host->used_gres[i] });
    }
    list_each (link, &host->node_uses)
        view.completing |=
            tables_find_job(core, CONTAINER_OF(link, struct node_use, link)->job)->record.state ==
            JOB_COMPLETING;
    vector_each (reserved, &core->inventory.reservations) {
        if (host_set_has(reserved->hosts, host) && !reserved->record->parts.count &&
            reservation_is_active(reserved->record, core->now_ms)) {
            view.reserved = true;
            view.in_maintenance |= reserved->record->maintenance;
        }
    }
    view.partitions = host->partitions;
    view_gpus(host, arena, &view);
    return view;
}

static bool counts_for(const struct host *host, const struct caller *caller)
{
    return maybe_or(host->stored->owner, caller->uid) == caller->uid;
}

bool core_list_nodes_for(struct core *core, const struct caller *caller, const char *after, size_t max,
                         struct arena *arena, node_vector *nodes)
{
    inventory_lay_out(&core->inventory);
    vector_each (host, &core->inventory.hosts) {
        bool counts = counts_for(*host, caller);
        if ((!counts && !caller->is_operator) || (after && hostlist_compare(host_name(*host), after) <= 0))
            continue;
        if (!max--)
            return true;
        struct node view = view_of(core, *host, arena);
        if (!counts)
            view.partitions = (string_vector){ 0 };
        arena_push(arena, nodes, view);
    }
    return false;
}

bool core_list_nodes(struct core *core, const char *after, size_t max, struct arena *arena,
                     node_vector *nodes)
{
    return core_list_nodes_for(core, &(struct caller){ .is_operator = true }, after, max, arena, nodes);
}

partition_vector core_list_partitions_for(struct core *core, const struct caller *caller, struct arena *arena)
{
    inventory_lay_out(&core->inventory);
    partition_vector partitions = { 0 };
    vector_each (partition, &core->inventory.partitions) {
        string_vector names = { 0 };
        AUTO_BUFFER struct buffer nodes = { 0 };
        vector_each (host, &partition->members) {
            if (counts_for(*host, caller))
                arena_push(arena, &names, host_name(*host));
        }
        hostlist_sort_unique(&names);
        hostlist_fold(&names, &nodes);
        arena_push(arena, &partitions, partition->settings);
        partitions.items[partitions.count - 1].nodes = arena_strdup(arena, nodes.data);
    }
    return partitions;
}
