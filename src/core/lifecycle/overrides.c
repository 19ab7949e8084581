#include "core/lifecycle/overrides.h"

#include "base/text.h"
#include "core/lifecycle/hosts.h"
#include "model/limits.h"

#include <string.h>

/* Partitions */

const struct live_partition *overrides_find_partition(const struct core *core, const char *name)
{
    const struct live_partition *partition = name ? inventory_find_partition(&core->inventory, name) : NULL;
    return partition && text_equal(partition->settings.name, name) ? partition : NULL;
}

static const struct partition *find_declared(const struct core *core, const char *name)
{
    vector_each (partition, &core->config->partitions) {
        if (text_equal(partition->name, name))
            return partition;
    }
    return NULL;
}

static bool are_same(const struct partition *one, const struct partition *other)
{
    if (!one || !other)
        return one == other;
    AUTO_BUFFER struct buffer first = { 0 }, second = { 0 };
    record_fingerprint(&partition_type, one, &first);
    record_fingerprint(&partition_type, other, &second);
    return first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
}

bool overrides_check_unused(const struct core *core, const char *name, struct error *err)
{
    if (core->config->partitions_are_labels && text_equal(name, core->config->partitions.items[0].name))
        return error_set(err, ERR_INVALID,
                         "partition %s stands for every name that is not a partition; set its State instead",
                         name);
    vector_each (slot, &core->slots) {
        const struct job *job = slot->job ? &slot->job->record : NULL;
        if (job &&
            text_list_has(slot->job->attempt ? job->allocation->partition : job->spec->partition, name))
            return error_set(err, ERR_BUSY,
                             "Partition is in use by job %" PRIu64
                             "; set State=DRAIN and wait, or cancel its jobs",
                             job->id);
    }
    vector_each (reserved, &core->inventory.reservations) {
        if (text_equal(reserved->record->partition, name))
            return error_set(err, ERR_BUSY, "Partition is in use by reservation %s; delete that first",
                             reserved->record->name);
    }
    return true;
}

static void forget_partition(struct core *core, const char *name)
{
    size_t kept = 0;
    vector_each (each, &core->inventory.overrides) {
        if (text_equal((*each)->name, name))
            free(*each);
        else
            core->inventory.overrides.items[kept++] = *each;
    }
    core->inventory.overrides.count = kept;
    core->changes.overrides_changed = core->inventory.stale = true;
}

void overrides_add_for_partition(struct core *core, const struct partition_command *command)
{
    struct partition_command noted = *command;
    noted.declared = find_declared(core, command->name);
    if (command->verb != PARTITION_UPDATE)
        forget_partition(core, command->name);
    if (command->verb != PARTITION_DELETE || noted.declared)
        inventory_add_override(&core->inventory, &noted);
    core->changes.overrides_changed = true;
}

/* Returns whether the file has changed what the setting sets, and to another value. */
static bool is_contradicted(const char *setting, const struct partition *before, const struct partition *now)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct partition overridden = *now;
    config_set_partition(&arena, &overridden, setting, &(struct error){ 0 });
    struct partition edited = overridden;
    record_apply_changes(&partition_type, &edited, before, now);
    return !are_same(&edited, &overridden);
}

static struct partition_command *rebase(struct partition_command *command, const struct partition *now)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct partition_command kept = { command->name, .declared = now };
    vector_each (setting, &command->settings) {
        if (!command->declared || !is_contradicted(*setting, command->declared, now))
            arena_push(&arena, &kept.settings, *setting);
    }
    struct partition_command *clone = record_clone(&partition_command_type, &kept);
    free(command);
    return clone;
}

static void follow_partitions(struct core *core)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector outdated = { 0 };
    vector_each (each, &core->inventory.overrides) {
        const struct partition *now = find_declared(core, (*each)->name);
        if (are_same((*each)->declared, now))
            continue;
        if ((*each)->verb == PARTITION_UPDATE && now)
            *each = rebase(*each, now);
        else
            arena_push(&arena, &outdated, arena_strdup(&arena, (*each)->name));
        core->changes.overrides_changed = core->inventory.stale = true;
    }
    vector_each (name, &outdated)
        forget_partition(core, *name);
}

/* Nodes */

static struct node_settings declared_for(const struct host *host)
{
    return host->config
               ? (struct node_settings){ host->config->features, .weight = maybe_of(host->config->weight) }
               : (struct node_settings){ 0 };
}

static struct node_settings overrides_of(const struct host *host)
{
    return host->stored->overrides ? *host->stored->overrides : (struct node_settings){ 0 };
}

static void save_for_node(struct core *core, struct host *host, const struct node_settings *overrides)
{
    struct node_settings declared = declared_for(host);
    struct node record = *host->stored;
    bool has_any = overrides->features || overrides->weight.set;
    record.overrides = has_any ? overrides : NULL;
    record.overridden = has_any ? &declared : NULL;
    record.configured |= host->config != NULL;
    hosts_save(core, host, &record);
    core->inventory.stale = true;
}

static const char *available_features(const struct host *host, const struct node_settings *settings)
{
    return text_or(text_or(settings->features, overrides_of(host).features),
                   text_or(host_declared_features(host), ""));
}

bool overrides_check_for_node(const struct host *host, const struct node_settings *settings,
                              struct error *err)
{
    const char *available = available_features(host, settings);
    if (maybe_or(settings->weight, 0) < 0 || maybe_or(settings->weight, 0) > UINT32_MAX)
        return error_set(err, ERR_INVALID, "Weight takes a number from 0 to %u", UINT32_MAX);
    if (strlen(text_or(settings->features, "")) > LIMIT_NAME_BYTES)
        return error_set(err, ERR_TOO_LARGE, "the features take over %d bytes; give fewer", LIMIT_NAME_BYTES);
    if (!node_features_check(text_or(settings->features, ""), err))
        return false;
    AUTO_ARENA struct arena arena = { 0 };
    string_vector active = text_split(&arena, settings->active_features, ",");
    vector_each (feature, &active) {
        if (!text_list_has(available, *feature))
            return error_set(err, ERR_INVALID,
                             "Active features not subset of available features: node %s lacks %.60s; add it "
                             "to AvailableFeatures",
                             host_name(host), *feature);
    }
    return true;
}

void overrides_add_for_node(struct core *core, struct host *host, const struct node_settings *settings)
{
    struct node_settings overrides = overrides_of(host);
    if (settings->features || settings->active_features) {
        overrides.features = available_features(host, settings);
        overrides.active_features = settings->active_features;
    }
    if (settings->weight.set)
        overrides.weight = settings->weight;
    save_for_node(core, host, &overrides);
}

static void follow_node(struct core *core, struct host *host)
{
    const struct node_settings *before = host->stored->overridden, now = declared_for(host);
    struct node_settings overrides = overrides_of(host);
    bool has_new_features = !text_equal(before->features, now.features),
         has_new_weight = maybe_or(before->weight, 1) != maybe_or(now.weight, 1);
    if (has_new_features)
        overrides.features = overrides.active_features = NULL;
    if (has_new_weight)
        overrides.weight = (struct maybe){ 0 };
    if (has_new_features || has_new_weight)
        save_for_node(core, host, &overrides);
}

void overrides_follow_config(struct core *core)
{
    follow_partitions(core);
    vector_each (host, &core->inventory.hosts) {
        if ((*host)->stored->overridden && (*host)->config)
            follow_node(core, *host);
    }
}

static void reset_partitions(struct core *core)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector names = { 0 };
    vector_each (each, &core->inventory.overrides)
        arena_push(&arena, &names, arena_strdup(&arena, (*each)->name));
    vector_each (name, &names) {
        if (find_declared(core, *name) || overrides_check_unused(core, *name, &(struct error){ 0 }))
            forget_partition(core, *name);
    }
}

void overrides_reset(struct core *core)
{
    if (!core->config->keeps_partition_changes)
        reset_partitions(core);
    vector_each (host, &core->inventory.hosts) {
        if ((*host)->stored->overrides)
            save_for_node(core, *host, &(struct node_settings){ 0 });
    }
}
