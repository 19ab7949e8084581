#include "core/lifecycle/gpu_service.h"

#include "base/ranges.h"
#include "base/text.h"
#include "core/lifecycle/attempts.h"
#include "core/lifecycle/charges.h"
#include "core/lifecycle/hosts.h"
#include "core/lifecycle/tables.h"
#include "model/gpu_numbering.h"
#include "model/gpu_order.h"

/* Gives a list items of its own, which may then be changed. */
static void copy_items(struct arena *arena, gpu_vector *gpus)
{
    if (gpus->count)
        *gpus =
            (gpu_vector){ arena_copy(arena, gpus->items, gpus->count * sizeof *gpus->items), gpus->count };
}

void gpu_service_clear_xids(struct arena *arena, struct node *record)
{
    copy_items(arena, &record->gpus);
    vector_each (gpu, &record->gpus)
        gpu->xid = 0;
}

/* Several nodes on one machine all find its GPUs, and each GPU belongs to the first node that offered it.
 * Only nodes of one owner are compared, since a user's agent could otherwise take GPUs from the site's nodes.
 */
static void withhold_taken(const struct core *core, struct arena *arena, const struct node *record,
                           struct machine *machine)
{
    struct gpu_report *report = &machine->gpu_report;
    copy_items(arena, &report->gpus);
    for (size_t i = 0; report->gpus.count && i < core->inventory.hosts.count; i++) {
        const struct host *host = core->inventory.hosts.items[i];
        const struct node *other = host->stored;
        if (!other->machine || !text_equal(other->machine->host_name, machine->host_name) ||
            text_equal(other->name, record->name) ||
            maybe_or(other->owner, -1) != maybe_or(record->owner, -1) ||
            !(host->responding || host->node_uses.first || (host->config && !host->config->pool)))
            continue;
        vector_each (gpu, &report->gpus) {
            if (gpu->is_withheld || !gpu_find(&other->gpus, gpu->uuid).set)
                continue;
            gpu->is_withheld = true;
            report->failure =
                text_or(report->failure,
                        arena_printf(arena, "node %s, on the same machine, has the others", other->name));
        }
    }
}

/* `rota up --local-nodes` may run a whole cluster on one machine, whose own hardware then says nothing about
 * the nodes'. Such an agent reports no memory as found. */
static bool is_imitated(const struct core *core, const struct machine *machine)
{
    return !machine->found_memory_bytes && core->config->nodes.count > 1;
}

static bool has_real_gpu(const gpu_vector *gpus)
{
    vector_each (gpu, gpus) {
        if (gpu->uuid)
            return true;
    }
    return false;
}

static bool finds_declared_gpus(struct arena *arena, const struct node_config *config,
                                const struct gpu_report *report)
{
    const gres_vector *gres = &config->hardware.gres;
    gpu_vector gpus = gpu_numbering_match(
        arena, gres, &(struct gpu_sources){ &(gpu_vector){ 0 }, report, config->gpu_files });
    vector_each (gpu, &gpus) {
        if (!gpu->uuid)
            return false;
    }
    return gpus.count || gres_count(gres, SHARD, NULL);
}

/* An imitated node takes the machine's GPUs only if they include all that it declares. Otherwise it has
 * stand-ins, as it would on a machine without a driver. */
static void withhold_from_imitation(const struct core *core, struct arena *arena, const struct node *record,
                                    struct machine *machine)
{
    const struct host *host = inventory_find_host(&core->inventory, record->name);
    if (!is_imitated(core, machine) || !host->config || has_real_gpu(&record->gpus) ||
        finds_declared_gpus(arena, host->config, &machine->gpu_report))
        return;
    machine->gpu_report = (struct gpu_report){ 0 };
}

void gpu_service_set_machine(const struct core *core, struct arena *arena, struct node *record,
                             const struct machine *machine)
{
    struct machine *own = arena_copy(arena, machine, sizeof *machine);
    withhold_taken(core, arena, record, own);
    withhold_from_imitation(core, arena, record, own);
    if (record->machine && !text_equal(record->machine->host_name, machine->host_name) &&
        record->machine->folder_id && !text_equal(record->machine->folder_id, machine->folder_id))
        record->gpus.count = 0;
    if (record->machine && machine_has_rebooted(record->machine, machine))
        gpu_service_clear_xids(arena, record);
    record->machine = own;
}

/* A driver that does not start says nothing about the GPUs that jobs already have open. That is usual after
 * an upgrade of its library. */
static const char *fault_of(struct arena *arena, const struct node *node, const char *uuid)
{
    const struct gpu_report *report = &node->machine->gpu_report;
    struct maybe number = gpu_find(&node->gpus, uuid);
    const struct gpu *gpu = number.set ? &node->gpus.items[number.value] : NULL;
    if (gpu && gpu_state(gpu) == GPU_FAULTY)
        return gpu_reason(arena, gpu);
    return report->failure || !report->gpus.count || gpu_find(&report->gpus, uuid).set ? NULL : "not found";
}

static void stop_if_hit(struct core *core, struct host *host, struct live_job *job)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct node_alloc *alloc = &job->record.allocation->node_allocs.items[hosts_alloc_of(job, host)];
    for (size_t i = 0; job->record.state != JOB_COMPLETING && !alloc->leaving &&
                       i < MIN(alloc->gpus.count, alloc->gpu_uuids.count);
         i++) {
        const char *uuid = alloc->gpu_uuids.items[i], *fault = fault_of(&arena, host->stored, uuid);
        if (!fault)
            continue;
        AUTO_BUFFER struct buffer text = { 0 };
        text_append_printable(&text, arena_printf(&arena, "GPU %u of %s (%s): %s", alloc->gpus.items[i],
                                                  host_name(host), uuid, fault));
        /* A job that goes on without the node has not been stopped by the fault. */
        if (!hosts_job_outlives(job, host))
            job->attempt->record->gpu_fault = buffer_take(&text);
        hosts_evict_job(core, host, job);
        return;
    }
}

/* The node's numbers follow its types, so a job that was given only numbers may be on other GPUs than those
 * that now have them. */
static void identify_gpus(struct core *core, struct host *host, struct live_job *job)
{
    AUTO_ARENA struct arena arena = { 0 };
    size_t index = hosts_alloc_of(job, host);
    const struct node_alloc *alloc = &job->record.allocation->node_allocs.items[index];
    if (!alloc->gpus.count || alloc->gpu_uuids.count || job->record.state == JOB_COMPLETING)
        return;
    string_vector uuids = gpu_order_uuids(&arena, &host->stored->machine->gpu_report, &alloc->gpus);
    if (!uuids.count)
        return;
    struct allocation *allocation = record_copy(&arena, &allocation_type, job->record.allocation);
    allocation->node_allocs.items[index].gpu_uuids = uuids;
    charges_settle(core, job);
    attempts_detach(core, job);
    attempts_attach(core, job, allocation);
    tables_touch_job(core, job);
}

static void note_times(struct core *core, struct host *host)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct node record = *host->stored;
    copy_items(&arena, &record.gpus);
    bool has_changed = false;
    vector_each (gpu, &record.gpus) {
        if ((gpu_state(gpu) == GPU_IN_SERVICE) == !gpu->since_ms)
            continue;
        gpu->since_ms = gpu->since_ms ? 0 : core->now_ms;
        has_changed = true;
    }
    if (has_changed)
        hosts_save(core, host, &record);
}

void gpu_service_settle(struct core *core, struct host *host)
{
    AUTO_ARENA struct arena arena = { 0 };
    note_times(core, host);
    u64_vector ids = host->stored->machine ? hosts_jobs(host, &arena) : (u64_vector){ 0 };
    vector_each (id, &ids) {
        struct live_job *job = tables_find_job(core, *id);
        identify_gpus(core, host, job);
        stop_if_hit(core, host, job);
    }
}

static bool find_named(struct arena *arena, const struct host *host, const char *list, u32_vector *numbers,
                       struct error *err)
{
    const gpu_vector *gpus = &host->stored->gpus;
    string_vector words = text_split(arena, list, ",");
    vector_each (word, &words) {
        AUTO_RANGES struct ranges range = { 0 };
        struct maybe by_uuid = gpu_find(gpus, *word);
        if (by_uuid.set)
            ranges_add(&range, (uint32_t)by_uuid.value);
        else if (!ranges_parse(&range, *word, err) || ranges_empty(&range) ||
                 ranges_last(&range) >= gpus->count)
            return error_set(err, ERR_INVALID,
                             "node %s has no GPU \"%.60s\"; `rota gpus` lists the numbers and the UUIDs",
                             host_name(host), *word);
        for (uint32_t number = 0; number < gpus->count; number++) {
            if (ranges_contain(&range, number) && !u32s_contain(numbers, number))
                arena_push(arena, numbers, number);
        }
    }
    return numbers->count || error_set(err, ERR_INVALID, "Gpu= is empty; give numbers or UUIDs");
}

bool gpu_service_check_command(const struct host *host, const struct node_command *command, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    u32_vector numbers = { 0 };
    if (command->verb == NODE_KEEP_STATE || command->verb == NODE_DOWN || command->comment)
        return error_set(err, ERR_INVALID, "a GPU takes only State=DRAIN with a Reason, or State=RESUME");
    if (!find_named(&arena, host, command->gpus, &numbers, err))
        return false;
    vector_each (number, &numbers) {
        const struct gpu *gpu = &host->stored->gpus.items[*number];
        if (command->verb == NODE_RESUME && gpu->fault && !gpu->missing)
            return error_set(err, ERR_INVALID,
                             "the driver still reports GPU %u of %s: %s; reset the GPU or the machine first",
                             *number, host_name(host), gpu->fault);
    }
    return true;
}

void gpu_service_apply_command(struct core *core, struct host *host, const struct node_command *command,
                               uint32_t uid)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct node record = *host->stored;
    u32_vector numbers = { 0 };
    copy_items(&arena, &record.gpus);
    find_named(&arena, host, command->gpus, &numbers, &(struct error){ 0 });
    vector_each (number, &numbers) {
        struct gpu *gpu = &record.gpus.items[*number];
        gpu->drain_reason = command->verb == NODE_DRAIN ? command->reason : NULL;
        gpu->drain_uid = command->verb == NODE_DRAIN ? uid : 0;
        gpu->xid = command->verb == NODE_RESUME ? 0 : gpu->xid;
        /* Resuming a missing GPU says that it has gone for good, so the node forgets it. */
        if (command->verb == NODE_RESUME && gpu->missing)
            *gpu = (struct gpu){ .missing = gpu->missing };
    }
    hosts_save(core, host, &record);
    note_times(core, host);
}
