/* partitions.c: reads PartitionName lines, and the same settings from `scontrol update`. */
#include "model/config/loader.h"

#include "base/duration.h"
#include "base/hostlist.h"
#include "base/size.h"
#include "model/billing.h"

#include <string.h>

enum {
    MAX_NAME_BYTES = 64,
};

static bool set_nodes(const struct assignment *to, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    string_vector names = { 0 };
    if (!hostlist_expand(&scratch, to->value, &names, err))
        return false;
    const char *list = key_value_in(to, "ALL") ? "ALL" : to->value;
    *(const char **)to->field = names.count ? list : NULL;
    return true;
}

static bool set_state(const struct assignment *to, struct error *err)
{
    for (enum partition_state state = PARTITION_UP; state <= PARTITION_INACTIVE; state++) {
        if (key_value_in(to, partition_state_name(state))) {
            *(enum partition_state *)to->field = state;
            return true;
        }
    }
    return error_set(err, ERR_CONFIG, "cannot read \"%.40s\"; write UP, DOWN, DRAIN or INACTIVE", to->value);
}

static bool set_oversubscribe(const struct assignment *to, struct error *err)
{
    if (text_after_nocase(to->value, "YES") || text_after_nocase(to->value, "FORCE")) {
        if (!key_ignore(to, "jobs share nodes, but never a CPU; LendIdleCPUs=YES lets them use idle ones",
                        err))
            return false;
    } else if (!key_value_in(to, "NO,EXCLUSIVE")) {
        return error_set(err, ERR_CONFIG, "cannot read \"%.40s\"; write NO or EXCLUSIVE", to->value);
    }
    *(bool *)to->field = key_value_in(to, "EXCLUSIVE");
    return true;
}

static bool set_time(const struct assignment *to, struct error *err)
{
    int64_t seconds = DURATION_UNLIMITED;
    if (!key_value_in(to, "NONE") && !duration_parse_limit(to->value, &seconds, err))
        return false;
    *(struct maybe *)to->field = seconds < DURATION_UNLIMITED ? maybe_of(seconds) : (struct maybe){ 0 };
    return true;
}

static bool set_maximum(const struct assignment *to, struct error *err)
{
    uint32_t count = 0;
    struct assignment to_count = *to;
    to_count.field = &count;
    if (!key_value_unlimited(to) && !key_set_count(&to_count, err))
        return false;
    *(struct maybe *)to->field = (struct maybe){ !key_value_unlimited(to), count };
    return true;
}

/* For memory, 0 also means that there is no such limit or default. */
static bool set_memory(const struct assignment *to, struct error *err)
{
    uint64_t bytes = 0;
    if (!key_value_unlimited(to) && !size_parse(to->value, MIB, &bytes, err))
        return false;
    *(struct maybe *)to->field = (struct maybe){ bytes != 0, (int64_t)bytes };
    return true;
}

static bool set_default_memory(const struct assignment *to, struct error *err)
{
    struct maybe bytes;
    struct assignment to_bytes = *to;
    to_bytes.field = &bytes;
    if (!set_memory(&to_bytes, err))
        return false;
    struct memory_request *memory = to->field;
    enum memory_basis basis = text_equal(to->name, "DefMemPerCPU") ? MEMORY_PER_CPU : MEMORY_PER_NODE;
    if (bytes.set)
        *memory = (struct memory_request){ basis, (uint64_t)bytes.value };
    else if (memory->basis == basis)
        *memory = (struct memory_request){ 0 };
    return true;
}

static bool set_allowed(const struct assignment *to, struct error *err)
{
    (void)err;
    *(const char **)to->field = !*to->value || key_value_in(to, "ALL") ? NULL : to->value;
    return true;
}

static bool set_billing_weights(const struct assignment *to, struct error *err)
{
    billing_weight_vector weights = { 0 };
    if (!billing_parse(to->arena, to->value, &weights, err))
        return false;
    *(const char **)to->field = weights.count ? to->value : NULL;
    return true;
}

/* The controller must not wait for a directory service, so scontrol sends each group as NAME:GID. */
static bool set_resolved_groups(const struct assignment *to, const char *list, struct error *err)
{
    string_vector groups = text_split(to->arena, list, ","), names = { 0 };
    u32_vector gids = { 0 };
    vector_each (group, &groups) {
        string_vector parts = text_split(to->arena, *group, ":");
        uint32_t gid;
        if (parts.count != 2 || !number_parse_u32(parts.items[1], &gid))
            return error_set(err, ERR_INVALID, "write the group \"%.60s\" as NAME:GID", *group);
        arena_push(to->arena, &names, parts.items[0]);
        arena_push(to->arena, &gids, gid);
    }
    struct partition *partition = to->record;
    partition->allow_groups = text_join(to->arena, &names, ",");
    partition->allow_gids = gids;
    return true;
}

static bool set_groups(const struct assignment *to, struct error *err)
{
    struct partition *partition = to->record;
    const char *list = !*to->value || key_value_in(to, "ALL") ? NULL : to->value;
    if (list && !to->loader)
        return set_resolved_groups(to, list, err);
    partition->allow_groups = list;
    partition->allow_gids = (u32_vector){ 0 };
    string_vector groups = text_split(to->arena, list, ",");
    vector_each (group, &groups) {
        const struct config_source *source = to->loader->source;
        uint32_t gid;
        if (source->find_group(source->context, *group, &gid) || number_parse_u32(*group, &gid))
            arena_push(to->arena, &partition->allow_gids, gid);
        else
            loader_warn(to->loader, "AllowGroups names %.60s, which is not a group here and admits nobody",
                        *group);
    }
    return true;
}

#define PARTITION(function, member) .apply = (function), .offset = offsetof(struct partition, member)
static const struct key rows[] = {
    { "Nodes", PARTITION(set_nodes, nodes) },
    { "State", PARTITION(set_state, state) },
    { "Default", PARTITION(key_set_flag, is_default) },
    { "Hidden", PARTITION(key_set_flag, hidden) },
    { "LendIdleCPUs", PARTITION(key_set_flag, lends_cpus) },
    { "RootOnly", PARTITION(key_set_flag, root_only) },
    { "OverSubscribe,Shared", PARTITION(set_oversubscribe, exclusive) },
    { "PriorityTier,Priority", PARTITION(key_set_count, tier) },
    { "MaxTime", PARTITION(set_time, max_time_s) },
    { "DefaultTime", PARTITION(set_time, default_time_s) },
    { "MinNodes", PARTITION(key_set_count, min_nodes) },
    { "MaxNodes", PARTITION(set_maximum, max_nodes) },
    { "MaxCPUsPerNode", PARTITION(set_maximum, max_cpus_per_node) },
    { "MaxMemPerNode", PARTITION(set_memory, max_memory_per_node_bytes) },
    { "MaxMemPerCPU", PARTITION(set_memory, max_memory_per_cpu_bytes) },
    { "DefMemPerCPU,DefMemPerNode", PARTITION(set_default_memory, default_memory) },
    { "DefMemPerGPU", PARTITION(set_memory, default_memory_per_gpu_bytes) },
    { "DefCpuPerGPU", PARTITION(key_set_count, default_cpus_per_gpu) },
    { "TRESBillingWeights", PARTITION(set_billing_weights, billing_weights) },
    { "QOS", PARTITION(key_set_text, qos) },
    { "PreemptMode", PARTITION(policy_set_preempt_mode, preempt_mode) },
    { "GraceTime", PARTITION(key_set_count, grace_s) },
    { "AllowGroups", .apply = set_groups },
    { "AllowAccounts", PARTITION(set_allowed, allow_accounts) },
    { "DenyAccounts", PARTITION(key_set_text, deny_accounts) },
    { "AllowQos", PARTITION(set_allowed, allow_qos) },
    { "DenyQos", PARTITION(key_set_text, deny_qos) },

    { "Alternate", .ignored = "a closed partition refuses jobs",
      .cure = "submit to both partitions, as in -p a,b" },
    { "CpuBind,LLN,SelectTypeParameters,Topology",
      .ignored = "rota places jobs the same way in every partition", .native_values = "NO,NONE",
      .cure = "steer jobs with the nodes' Weight" },
    { "PriorityJobFactor", .ignored = "priorities have no factor for the partition", .native_values = "1",
      .cure = "rank partitions with PriorityTier" },
    { "OverTimeLimit", .ignored = "all partitions have the same one",
      .cure = "set it for the whole cluster" },
    { "PowerDownOnIdle,ResumeTimeout,SuspendTime,SuspendTimeout", .ignored = "partitions do not save power",
      .cure = "set it for the whole cluster, or write a PoolName line" },

    { "AllocNodes", .refused = "rota would take jobs from every host", .native_values = "ALL" },
    { "DisableRootJobs", .refused = "rota would run root's jobs", .native_values = "NO" },
    { "ExclusiveUser", .refused = "rota would let users share a node, unless OverSubscribe=EXCLUSIVE",
      .native_values = "NO" },
    { "MaxCPUsPerSocket", .refused = "rota limits only MaxCPUsPerNode", .native_values = "UNLIMITED" },
    { "ExclusiveTopo", .refused = "rota would let jobs share a block of the network", .native_values = "NO" },
    { "ReqResv", .refused = "rota would run jobs that have no reservation", .native_values = "NO" },
};
const struct key_table partition_keys = { "a partition", rows, COUNT_OF(rows) };

bool config_set_partition(struct arena *arena, struct partition *partition, const char *setting,
                          struct error *err)
{
    struct setting parts;
    return setting_split(arena, setting, &parts, err) &&
           key_apply(&partition_keys, (struct assignment){ .arena = arena, .record = partition }, &parts,
                     err);
}

static bool default_time_fits(const struct partition *partition)
{
    return maybe_or(partition->default_time_s, 0) <= maybe_or(partition->max_time_s, DURATION_UNLIMITED);
}

static bool check_limits(const struct partition *partition, struct error *err)
{
    if (!default_time_fits(partition))
        return error_set(err, ERR_CONFIG, "DefaultTime %s is over MaxTime %s; lower one or raise the other",
                         duration_text(partition->default_time_s.value).text,
                         duration_text(partition->max_time_s.value).text);
    if (partition->min_nodes > maybe_or(partition->max_nodes, INT64_MAX))
        return error_set(err, ERR_CONFIG,
                         "MinNodes %u is over MaxNodes %" PRId64 "; lower one or raise the other",
                         partition->min_nodes, partition->max_nodes.value);
    return true;
}

static bool check_against_others(const struct loader *loader, const struct partition *partition,
                                 struct error *err)
{
    for (size_t i = 0; i < loader->partition_places.count; i++) {
        const struct partition *other = &loader->config->partitions.items[i];
        const char *place = loader->partition_places.items[i];
        if (text_equal(other->name, partition->name))
            return error_set(err, ERR_CONFIG, "partition %s is already declared at %s; keep one of the two",
                             other->name, place);
        if (other->is_default && partition->is_default)
            return error_set(err, ERR_CONFIG, "%s at %s is already the default; keep Default=YES on only one",
                             other->name, place);
    }
    return true;
}

static bool line_has(const setting_vector *line, const char *key)
{
    vector_each (setting, line) {
        if (text_equal_nocase(setting->key, key))
            return true;
    }
    return false;
}

bool partitions_read_line(struct loader *loader, const setting_vector *line, struct error *err)
{
    struct partition partition = loader->partition_defaults;
    partition.name = line->items[0].value;
    if (text_equal_nocase(partition.name, "DEFAULT"))
        return loader_apply(loader, &partition_keys, &loader->partition_defaults, line, err);
    if (!*partition.name || strlen(partition.name) > MAX_NAME_BYTES || strpbrk(partition.name, ", *"))
        return error_set(err, ERR_CONFIG,
                         "\"%.80s\" cannot name a partition; use 1 to %d bytes, with no comma, space or star",
                         partition.name, MAX_NAME_BYTES);
    if (!loader_apply(loader, &partition_keys, &partition, line, err))
        return false;
    /* Files often put a partition with a short MaxTime under a DEFAULT line with a longer DefaultTime. The
     * intent is clear, so the default is cut to the maximum. */
    if (!default_time_fits(&partition) && !line_has(line, "DefaultTime"))
        partition.default_time_s = partition.max_time_s;
    if (!check_limits(&partition, err) || !check_against_others(loader, &partition, err))
        return false;
    arena_push(loader->arena, &loader->config->partitions, partition);
    arena_push(loader->arena, &loader->partition_places, loader->place);
    return true;
}

static bool resolve_nodes(struct loader *loader, struct partition *partition, struct error *err)
{
    if (!partition->nodes || text_equal(partition->nodes, "ALL"))
        return true;
    string_vector names = { 0 };
    if (!nodes_resolve(loader, partition->nodes, &names, err))
        return false;
    AUTO_BUFFER struct buffer list = { 0 };
    hostlist_sort_unique(&names);
    hostlist_fold(&names, &list);
    partition->nodes = names.count ? arena_strdup(loader->arena, buffer_text(&list)) : NULL;
    return true;
}

static void inherit(struct partition *partition, const struct partition *site)
{
    partition->exclusive |= site->exclusive;
    if (partition->default_memory.basis == MEMORY_NONE)
        partition->default_memory = site->default_memory;
    if (!partition->default_memory_per_gpu_bytes.set)
        partition->default_memory_per_gpu_bytes = site->default_memory_per_gpu_bytes;
    if (!partition->default_cpus_per_gpu)
        partition->default_cpus_per_gpu = site->default_cpus_per_gpu;
    /* MaxMemPerNode and MaxMemPerCPU are one limit in different units, so a partition that sets either
     * inherits neither. */
    if (!partition->max_memory_per_node_bytes.set && !partition->max_memory_per_cpu_bytes.set) {
        partition->max_memory_per_node_bytes = site->max_memory_per_node_bytes;
        partition->max_memory_per_cpu_bytes = site->max_memory_per_cpu_bytes;
    }
}

bool partitions_finish(struct loader *loader, struct error *err)
{
    struct config *config = loader->config;
    config->partitions_are_labels = !config->partitions.count;
    if (config->partitions_are_labels) {
        struct partition only = loader->partition_defaults;
        only.name = "main";
        only.nodes = "ALL";
        arena_push(loader->arena, &config->partitions, only);
        arena_push(loader->arena, &loader->partition_places, loader->place);
    }
    bool has_default = false;
    for (size_t i = 0; i < config->partitions.count; i++) {
        struct partition *partition = &config->partitions.items[i];
        loader->place = loader->partition_places.items[i];
        if (!resolve_nodes(loader, partition, err))
            return false;
        inherit(partition, &config->site_limits);
        has_default |= partition->is_default;
    }
    config->partitions.items[0].is_default |= !has_default;
    return true;
}

struct partition *partitions_find(const struct config *config, const char *name, struct error *err)
{
    vector_each (partition, &config->partitions) {
        if (name ? text_equal(partition->name, name) : partition->is_default)
            return partition;
    }
    error_fill(err, ERR_CONFIG, "there is no partition \"%.60s\"; add a PartitionName line for it",
               text_or(name, ""));
    return NULL;
}
