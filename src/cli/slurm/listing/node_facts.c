#include "cli/slurm/listing/node_facts.h"

#include "base/duration.h"
#include "base/hostlist.h"
#include "base/size.h"
#include "cli/slurm/listing/tres.h"
#include "model/job_size.h"
#include "model/machine_load.h"

#include <unistd.h>

/* States */

static const char *presence_mark(uint32_t conditions)
{
    if (conditions & (NODE_IS_REBOOT_REQUESTED | NODE_IS_REBOOT_ISSUED))
        return conditions & NODE_IS_REBOOT_ISSUED ? "^" : "@";
    if (conditions & NODE_IS_NOT_RESPONDING)
        return "*";
    return conditions & NODE_IS_POWERED_DOWN    ? "~"
           : conditions & NODE_IS_POWERING_UP   ? "#"
           : conditions & NODE_IS_POWERING_DOWN ? "%"
                                                : "";
}

void node_format_conditions(const struct node *node, const char *separator, struct buffer *out)
{
    static const char *const names[] = {
        "UNKNOWN",       "DOWN",        "IDLE",           "ALLOCATED",        "MIXED",
        "DRAIN",         "COMPLETING",  "NOT_RESPONDING", "POWERED_DOWN",     "POWERING_UP",
        "POWERING_DOWN", "MAINTENANCE", "RESERVED",       "REBOOT_REQUESTED", "REBOOT_ISSUED"
    };
    uint32_t conditions = node_condition(node);
    for (size_t bit = 0, written = 0; bit < COUNT_OF(names); bit++) {
        if (conditions & 1U << bit) {
            buffer_add(out, written++ ? separator : "");
            buffer_add(out, names[bit]);
        }
    }
}

static struct value state_word(const struct row *row, bool compact)
{
    /* The first row that matches the node's condition gives the word. */
    static const struct {
        uint32_t all_of, any_of;
        const char *name, *code;
    } words[] = {
        { 0, NODE_IS_REBOOT_ISSUED, "reboot", "boot" },
        { NODE_IS_DRAIN, NODE_BUSY_FLAGS, "draining", "drng" },
        { 0, NODE_IS_DRAIN, "drained", "drain" },
        { 0, NODE_IS_DOWN, "down", "down" },
        { 0, NODE_IS_COMPLETING, "completing", "comp" },
        { 0, NODE_IS_ALLOCATED, "allocated", "alloc" },
        { 0, NODE_IS_MIXED, "mixed", "mix" },
        { 0, NODE_IS_MAINTENANCE, "maint", "maint" },
        { 0, NODE_IS_RESERVED, "reserved", "resv" },
        { 0, NODE_IS_IDLE, "idle", "idle" },
        { 0, NODE_IS_UNKNOWN, "unknown", "unk" },
    };
    if (!row->node)
        return value_text("n/a");
    uint32_t conditions = node_condition(row->node);
    size_t i = 0;
    while (i + 1 < COUNT_OF(words) && ((words[i].all_of & ~conditions) || !(words[i].any_of & conditions)))
        i++;
    return value_ranked(conditions, value_printf(row, "%s%s", compact ? words[i].code : words[i].name,
                                                 presence_mark(conditions)));
}

FACT(node_state, state_word(row, false));
FACT(node_state_code, state_word(row, true));

/* Nodes. In sinfo, a partition's row may have no node. */

static const struct node *node_of(const struct row *row)
{
    static const struct node none;
    return row->node ? row->node : &none;
}

static const struct machine *machine_of(const struct row *row)
{
    static const struct machine none;
    return node_of(row)->machine ? node_of(row)->machine : &none;
}

static struct value mib(uint64_t bytes)
{
    return value_number((int64_t)(bytes / MIB));
}

static struct value gres_list(const struct row *row, const gres_vector *list)
{
    struct buffer *out = view_scratch(row->view);
    vector_each (gres, list) {
        buffer_separate(out, ",");
        buffer_printf(out, "%s%s%s:%" PRIu64, gres->name, gres->type ? ":" : "", text_or(gres->type, ""),
                      gres->count);
    }
    return value_buffer(out);
}

static void add_hardware(struct arena *arena, struct tres *tres, const struct hardware *hardware)
{
    tres->cpus += hardware->cpus;
    tres->billing += hardware->cpus;
    tres->memory_bytes += hardware->memory_bytes / MIB * MIB;
    tres_add_gres_list(arena, tres, &hardware->gres);
}

struct value node_tres(const struct row *row)
{
    struct tres tres = { 0 };
    add_hardware(row->view->arena, &tres, &node_of(row)->hardware);
    return tres_value(row->view, &tres, false);
}

struct value node_used_tres(const struct row *row)
{
    struct tres tres = { .cpus = node_of(row)->used_cpus, .memory_bytes = node_of(row)->used_memory_bytes };
    tres_add_gres_list(row->view->arena, &tres, &node_of(row)->used_gres);
    return tres_value(row->view, &tres, false);
}

struct value node_partitions(const struct row *row)
{
    return value_text(text_join(row->view->arena, &node_of(row)->partitions, ","));
}

FACT(node_host_name, value_text(row->node->machine ? row->node->machine->host_name : row->node->name));
FACT(node_name, value_text(node_of(row)->name));
FACT(node_version, value_text(machine_of(row)->version));
FACT(node_architecture, value_text(machine_of(row)->architecture));
FACT(node_system, value_text(machine_of(row)->system));
FACT(node_boot_time, node_of(row)->machine ? value_time(machine_of(row)->boot_ms) : NO_VALUE);
FACT(node_agent_time, node_of(row)->machine ? value_time(machine_of(row)->agent_start_ms) : NO_VALUE);

uint32_t node_reason_uid(const struct node *node)
{
    const struct gpu *gpu = gpu_first_out_of_service(&node->gpus);
    return node->reason || !gpu ? node->reason_uid : gpu->drain_uid;
}

/* The reasons of a node's GPUs follow its own. The user and the time are those of the first reason. */
struct value node_reason(const struct row *row)
{
    const struct node *node = node_of(row);
    AUTO_ARENA struct arena arena = { 0 };
    const char *gpus = gpu_list_reasons(&arena, &node->gpus);
    return gpus ? value_printf(row, "%s%s%s", text_or(node->reason, ""), node->reason ? "; " : "", gpus)
                : value_text(node->reason);
}

struct value node_reason_user(const struct row *row)
{
    const struct node *node = node_of(row);
    return node->reason || gpu_first_out_of_service(&node->gpus)
               ? value_text(view_user_name(row->view, node_reason_uid(node)))
               : NO_VALUE;
}

struct value node_reason_time(const struct row *row)
{
    const struct node *node = node_of(row);
    const struct gpu *gpu = gpu_first_out_of_service(&node->gpus);
    return node->reason ? value_time(node->reason_ms) : gpu ? value_time(gpu->since_ms) : NO_VALUE;
}

FACT(node_comment, value_text(node_of(row)->comment));
FACT(node_cpus, value_number(node_of(row)->hardware.cpus));
FACT(node_sockets, value_number(node_of(row)->hardware.sockets));
FACT(node_cores, value_number(node_of(row)->hardware.cores_per_socket));
FACT(node_threads, value_number(node_of(row)->hardware.threads_per_core));
FACT(node_memory, mib(node_of(row)->hardware.memory_bytes));
FACT(node_tmp_disk, mib(node_of(row)->hardware.tmp_disk_bytes));
FACT(node_weight, value_number(node_of(row)->weight));
FACT(node_active_features, value_text(*text_or(node_of(row)->features, "") ? node_of(row)->features : NULL));

struct value node_features(const struct row *row)
{
    const struct node_settings *overrides = node_of(row)->overrides;
    return overrides && overrides->active_features && *overrides->features ? value_text(overrides->features)
                                                                           : node_active_features(row);
}

FACT(node_gres, gres_list(row, &node_of(row)->hardware.gres));
FACT(node_used_cpus, value_number(node_of(row)->used_cpus));
FACT(node_used_memory, mib(node_of(row)->used_memory_bytes));
FACT(node_load_hundredths, node_of(row)->load ? value_number(node_of(row)->load->load_hundredths) : NO_VALUE);
FACT(node_load, node_of(row)->load
                    ? value_ranked(node_of(row)->load->load_hundredths,
                                   value_printf(row, "%.2f", machine_load_average(node_of(row)->load)))
                    : NO_VALUE);
FACT(node_free_memory, node_of(row)->load ? mib(node_of(row)->load->free_bytes) : NO_VALUE);
FACT(node_used_gres, gres_list(row, &node_of(row)->used_gres));

/* Groups of nodes */

static void count(struct node_counts *counts, const struct node *node, uint64_t allocated, uint64_t total)
{
    counts->allocated += allocated;
    bool usable = !(node_condition(node) & (NODE_IS_DRAIN | NODE_IS_DOWN | NODE_IS_UNKNOWN));
    *(usable ? &counts->idle : &counts->other) += total - MIN(allocated, total);
    counts->total += total;
}

struct node_counts node_group_count_nodes(const struct node_group *group)
{
    struct node_counts counts = { 0 };
    vector_each (node, &group->nodes)
        count(&counts, *node, (node_condition(*node) & NODE_BUSY_FLAGS) != 0, 1);
    return counts;
}

struct node_counts node_group_count_cpus(const struct node_group *group)
{
    struct node_counts counts = { 0 };
    vector_each (node, &group->nodes)
        count(&counts, *node, (*node)->used_cpus, (*node)->hardware.cpus);
    return counts;
}

struct node_group node_group_of_partition(struct arena *arena, const node_vector *nodes,
                                          const char *partition)
{
    struct node_group group = { 0 };
    vector_each (node, nodes) {
        if (strings_contain(&node->partitions, partition))
            arena_push(arena, &group.nodes, node);
    }
    return group;
}

void node_group_span(const struct row *row, fact *get, struct value *min, struct value *max)
{
    *min = *max = get(row);
    for (size_t i = 0; row->group && i < row->group->nodes.count; i++) {
        struct value value = get(&(struct row){ row->view, .node = row->group->nodes.items[i] });
        *min = value.number < min->number ? value : *min;
        *max = value.number > max->number ? value : *max;
    }
}

struct value group_nodes(const struct row *row)
{
    string_vector names = { 0 };
    vector_each (node, &row->group->nodes)
        vector_push(&names, (*node)->name);
    struct buffer *out = view_scratch(row->view);
    hostlist_fold(&names, out);
    vector_free(&names);
    /* Groups sort by their first node. The nodes lie in one array by name, so an address gives a node's
     * place. */
    return out->size ? (struct value){ VALUE_HOSTS, (intptr_t)row->group->nodes.items[0], out->data }
                     : NO_VALUE;
}

static uint64_t group_billing(const struct row *row)
{
    uint64_t thousandths = 0;
    vector_each (node, &row->group->nodes) {
        AUTO_ARENA struct arena scratch = { 0 };
        const struct hardware *hardware = &(*node)->hardware;
        const struct node_alloc whole = { (*node)->name, .cpus = hardware->cpus,
                                          .memory_bytes = hardware->memory_bytes, .gres = hardware->gres };
        struct job_size size = { .is_placed = true };
        job_size_add_node(&scratch, &size, &whole, hardware);
        thousandths +=
            (uint64_t)maybe_or(job_size_billing(&size, &(struct resources){ .gres = hardware->gres },
                                                row->partition->billing_weights, false),
                               0);
    }
    return thousandths / 1000;
}

struct value group_tres(const struct row *row)
{
    struct tres tres = { .nodes = row->group->nodes.count };
    vector_each (node, &row->group->nodes)
        add_hardware(row->view->arena, &tres, &(*node)->hardware);
    if (row->partition->billing_weights)
        tres.billing = group_billing(row);
    return tres_value(row->view, &tres, false);
}

FACT(group_node_count, value_number((int64_t)row->group->nodes.count));
FACT(group_cpu_count, value_number((int64_t)node_group_count_cpus(row->group).total));

/* Partitions */

bool partition_is_visible(const struct partition *partition)
{
    bool open = !partition->allow_groups;
    vector_each (gid, &partition->allow_gids)
        open |= *gid == getgid() || group_member(*gid);
    return getuid() == 0 || (open && !partition->hidden);
}

static struct value maybe_mib(struct maybe bytes)
{
    return bytes.set ? mib((uint64_t)bytes.value) : NO_VALUE;
}

static struct value default_memory(const struct row *row, enum memory_basis basis)
{
    struct memory_request memory = row->partition->default_memory;
    return memory.basis == basis ? mib(memory.bytes) : NO_VALUE;
}

FACT(partition_name, value_text(row->partition->name));
FACT(partition_nodes, value_text(row->partition->nodes));
FACT(partition_state, value_text(partition_state_name(row->partition->state)));
FACT(partition_tier, value_number(row->partition->tier));
FACT(partition_oversubscribe, value_text(row->partition->exclusive ? "EXCLUSIVE" : "NO"));
FACT(partition_max_time, value_of(VALUE_DURATION, maybe_or(row->partition->max_time_s, DURATION_UNLIMITED)));
FACT(partition_default_time, value_maybe(VALUE_DURATION, row->partition->default_time_s));
FACT(partition_min_nodes, value_number(row->partition->min_nodes));
FACT(partition_max_nodes, value_maybe(VALUE_NUMBER, row->partition->max_nodes));
FACT(partition_max_cpus, value_maybe(VALUE_NUMBER, row->partition->max_cpus_per_node));
FACT(partition_groups, value_text(row->partition->allow_groups));
FACT(partition_accounts, value_text(row->partition->allow_accounts));
FACT(partition_denied_accounts, value_text(row->partition->deny_accounts));
FACT(partition_qos, value_text(row->partition->allow_qos));
FACT(partition_preempt_mode,
     value_text(preempt_mode_name(row->partition->preempt_mode ? row->partition->preempt_mode
                                                               : PREEMPT_OFF)));
FACT(partition_denied_qos, value_text(row->partition->deny_qos));
FACT(partition_memory_per_cpu, default_memory(row, MEMORY_PER_CPU));
FACT(partition_memory_per_node, default_memory(row, MEMORY_PER_NODE));
FACT(partition_max_memory_per_cpu, maybe_mib(row->partition->max_memory_per_cpu_bytes));
FACT(partition_max_memory_per_node, maybe_mib(row->partition->max_memory_per_node_bytes));

struct value partition_job_defaults(const struct row *row)
{
    const struct partition *partition = row->partition;
    struct buffer *out = view_scratch(row->view);
    if (partition->default_cpus_per_gpu)
        buffer_printf(out, "DefCpuPerGPU=%u", partition->default_cpus_per_gpu);
    if (partition->default_memory_per_gpu_bytes.set) {
        buffer_separate(out, ",");
        buffer_printf(out, "DefMemPerGPU=%" PRId64,
                      value_bytes((uint64_t)partition->default_memory_per_gpu_bytes.value).number);
    }
    return value_buffer(out);
}

FACT(partition_own_qos, value_text(row->partition->qos));
FACT(partition_billing_weights, value_text(row->partition->billing_weights));
FACT(partition_grace_time, value_number(row->partition->grace_s));
