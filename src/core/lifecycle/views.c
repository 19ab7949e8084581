/* views.c: listing jobs, nodes and partitions. core/core.h and core/cluster_views.h declare these
 * functions. */
#include "base/hostlist.h"
#include "core/cluster_views.h"
#include "core/lifecycle/arrays.h"
#include "core/lifecycle/het_jobs.h"
#include "core/lifecycle/jobs.h"
#include "core/lifecycle/pending.h"
#include "core/lifecycle/specs.h"
#include "core/lifecycle/tables.h"

enum {
    /* One page of a listing looks at no more than this many jobs, however few of them it lists. */
    SCAN_LIMIT = 20000,
    MAX_LOOKED_UP = 1024,
    SCANS_PER_LOOKUP = 64,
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
                     struct spec_export *last, struct arena *arena, job_vector *jobs)
{
    if (!job || !jobs_pass_filter(job, filter))
        return;
    struct job view = specs_export_next(last, job, arena);
    if (!job->attempt)
        pending_describe(core, job, arena, &view);
    arena_push(arena, jobs, view);
}

const struct job *core_find_job(struct core *core, uint64_t id, struct arena *arena)
{
    job_vector found = { 0 };
    list_job(core, tables_find_job(core, id), &(struct job_filter){ 0 }, &(struct spec_export){ 0 }, arena,
             &found);
    return found.items;
}

/* Returns a bound on how many live jobs the names cover. */
static size_t count_named(const struct core *core, const job_names *names)
{
    size_t count = 0;
    vector_each (named, names) {
        const struct live_array *array = tables_find_array(core, named->id);
        size_t members = array ? array->pending_members + array->running_members : 1;
        count += named->is_whole ? members : MIN(members, ranges_count(&named->tasks));
    }
    return count;
}

static bool list_by_lookup(struct core *core, const struct job_filter *filter, const job_names *names,
                           uint64_t *after, size_t full, struct arena *arena, job_vector *jobs)
{
    u64_vector ids = { 0 };
    vector_each (named, names) {
        const struct live_array *array = tables_find_array(core, named->id);
        if (array)
            arrays_find_members(array, named->is_whole ? NULL : &named->tasks, &ids);
        else if (named->is_whole || named->het_offset.set)
            het_jobs_add_named(core, &(struct job_ref){ named->id, .het_offset = named->het_offset }, NULL,
                               &ids);
    }
    u64s_sort_unique(&ids);
    size_t index = 0;
    struct spec_export last = { 0 };
    for (; index < ids.count && jobs->count < full; index++) {
        if (ids.items[index] > *after)
            list_job(core, tables_find_job(core, *after = ids.items[index]), filter, &last, arena, jobs);
    }
    bool more = index < ids.count;
    vector_free(&ids);
    return more;
}

enum {
    PREFETCH_DISTANCE = 4,
    CACHE_LINE_BYTES = 64,
};

/* Jobs are scattered over the heap, so a scan would otherwise spend much of its time waiting for memory. */
static inline __attribute__((always_inline)) void prefetch_job(const struct core *core, size_t index)
{
    const char *job = index < core->slots.count ? (const char *)core->slots.items[index].job : NULL;
    for (size_t at = 0; job && at < sizeof(struct live_job); at += CACHE_LINE_BYTES)
        __builtin_prefetch(job + at);
}

/* Looking the named jobs up costs as much for each page as for all of them. So if they fill many pages, and
 * are a fair part of all jobs, they are picked out of a scan instead. */
bool core_list_jobs(struct core *core, const struct job_filter *filter, uint64_t *after, size_t max,
                    struct arena *arena, job_vector *jobs)
{
    size_t full = jobs->count + max;
    job_names names = job_names_of(arena, filter->jobs.items, filter->jobs.count);
    if (names.count && count_named(core, &names) <= MAX(MAX_LOOKED_UP, core->job_count / SCANS_PER_LOOKUP))
        return list_by_lookup(core, filter, &names, after, full, arena, jobs);
    size_t index = tables_seek_job(core, MAX(*after + 1, names.count ? names.items->id : 0));
    struct spec_export last = { 0 };
    /* The limit counts from the first job that is named, so a caller that wants any one of them gets one. */
    for (size_t scanned = 0; index < core->slots.count && scanned < SCAN_LIMIT && jobs->count < full;
         index++) {
        const struct live_job *job = core->slots.items[index].job;
        prefetch_job(core, index + PREFETCH_DISTANCE);
        bool is_named = !names.count || (job && job_names_include_parsed(&names, &job->record, &job->block));
        if (is_named)
            list_job(core, job, filter, &last, arena, jobs);
        scanned += scanned || is_named;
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
