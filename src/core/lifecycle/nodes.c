#include "core/lifecycle/nodes.h"

#include "base/hostlist.h"
#include "base/text.h"
#include "core/lifecycle/gpu_service.h"
#include "core/lifecycle/hosts.h"
#include "core/lifecycle/node_faults.h"
#include "core/lifecycle/overrides.h"
#include "core/lifecycle/pending.h"
#include "core/lifecycle/pools/live_pools.h"
#include "core/lifecycle/queueing.h"
#include "core/lifecycle/reboots.h"
#include "core/lifecycle/tables.h"

static void apply_command(struct core *core, struct host *host, const struct node_command *command,
                          uint32_t uid)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct node record = *host->stored;
    reboots_yield_to(command->verb, &arena, &record);
    switch (command->verb) {
    case NODE_KEEP_STATE:
    case NODE_REBOOT:
    case NODE_CANCEL_REBOOT:
        break;
    case NODE_DRAIN:
        record.drain = true;
        record.unhealthy = record.lacks_memory = false;
        break;
    case NODE_DOWN:
        record.down = true;
        record.lost = false;
        break;
    case NODE_RESUME:
        record.down = record.drain = false;
        gpu_service_clear_xids(&arena, &record);
        break;
    case NODE_UNDRAIN:
        record.drain = false;
        break;
    }
    record.lost &= record.down;
    record.unhealthy &= record.drain;
    record.lacks_memory &= record.drain;
    bool resumed = command->verb != NODE_KEEP_STATE && !record.drain && !record.down;
    if (command->reason || resumed) {
        record.reason = resumed || !*command->reason ? NULL : command->reason;
        record.reason_uid = uid;
        record.reason_is_operators = record.reason;
        record.reason_ms = core->now_ms;
    }
    if (command->comment)
        record.comment = *command->comment ? command->comment : NULL;
    record.configured = host->config;
    hosts_save(core, host, &record);
    node_faults_check_memory(core, host);
    gpu_service_settle(core, host);
    if (command->verb == NODE_DOWN)
        hosts_evict_jobs(core, host);
}

static bool find_hosts(struct core *core, const char *list, struct arena *arena, host_vector *hosts,
                       struct error *err)
{
    string_vector names = { 0 };
    if (text_equal_nocase(list, "ALL")) {
        *hosts = core->inventory.hosts;
        return true;
    }
    if (!hostlist_expand(arena, text_or(list, ""), &names, err))
        return false;
    vector_each (name, &names) {
        arena_push(arena, hosts, inventory_find_host(&core->inventory, *name));
        if (!hosts->items[hosts->count - 1])
            return error_set(err, ERR_NO_NODE, "there is no node \"%.80s\"; `sinfo -N` lists them", *name);
    }
    return true;
}

static void refit_pending_jobs(struct core *core)
{
    core->inventory.stale = true;
    core->plan_due = core->access_rules_changed = true;
    vector_each (slot, &core->slots) {
        if (!slot->job || slot->job->attempt)
            continue;
        queueing_refit(core, slot->job);
        if (slot->job->record.reason == REASON_STORE_LIMIT)
            tables_review_soon(core, slot->job); /* The limit may have been raised. */
    }
}

static bool is_about_reboot(const struct node_command *command)
{
    return command->verb == NODE_REBOOT || command->verb == NODE_CANCEL_REBOOT;
}

static bool check_for_host(const struct core *core, const struct host *host,
                           const struct node_command *command, struct error *err)
{
    if (command->settings && !overrides_check_for_node(host, command->settings, err))
        return false;
    if (is_about_reboot(command))
        return reboots_check_command(core, host, command, err);
    return !command->gpus || gpu_service_check_command(host, command, err);
}

static void apply_to_host(struct core *core, struct host *host, const struct node_command *command,
                          uint32_t uid)
{
    if (command->settings)
        overrides_add_for_node(core, host, command->settings);
    if (is_about_reboot(command))
        reboots_apply_command(core, host, command, uid);
    else
        (command->gpus ? gpu_service_apply_command : apply_command)(core, host, command, uid);
}

bool core_change_nodes(struct core *core, int64_t now_ms, const struct caller *caller,
                       const struct node_command *command, struct error *err)
{
    tables_begin_event(core, now_ms);
    inventory_lay_out(&core->inventory);
    AUTO_ARENA struct arena arena = { 0 };
    host_vector hosts = { 0 };
    if (!caller_check_operator(caller, "change a node", err) ||
        !find_hosts(core, command->nodes, &arena, &hosts, err))
        return false;
    if (!hosts.count || command->verb > NODE_CANCEL_REBOOT)
        return error_set(err, ERR_NODE_STATE,
                         "name a node, and one of the states DRAIN, DOWN, RESUME and UNDRAIN");
    if ((command->verb == NODE_DRAIN || command->verb == NODE_DOWN) && !*text_or(command->reason, ""))
        return error_set(err, ERR_INVALID,
                         "You must specify a reason when DOWNING or DRAINING a node; add Reason=");
    vector_each (host, &hosts) {
        if (!check_for_host(core, *host, command, err))
            return false;
    }
    vector_each (host, &hosts)
        apply_to_host(core, *host, command, caller->uid);
    if (command->settings)
        refit_pending_jobs(core);
    pending_settle(core);
    return true;
}

void nodes_apply_configured_states(struct core *core)
{
    vector_each (node, &core->config->nodes) {
        struct host *host = inventory_find_host(&core->inventory, node->name);
        struct node_command command = { .verb = node->down ? NODE_DOWN : NODE_DRAIN,
                                        .reason = text_or(node->reason, "set in the configuration") };
        if ((node->down && !host->stored->down) || (node->drain && !host->stored->drain))
            apply_command(core, host, &command, 0);
    }
}

static bool is_dropped(const struct host *host)
{
    return !host->config && (host->stored->configured || host->stored->removed || !host->stored->machine);
}

void nodes_forget_dropped(struct core *core)
{
    for (size_t i = core->inventory.hosts.count; i-- > 0;) {
        struct host *host = core->inventory.hosts.items[i];
        if (is_dropped(host) && !host->node_uses.first)
            hosts_forget(core, host);
    }
}

static bool check_partition_command(struct core *core, const struct partition_command *command,
                                    struct error *err)
{
    const struct live_partition *present = overrides_find_partition(core, command->name);
    const char *name = text_or(command->name, "");
    if (command->verb == PARTITION_CREATE && present)
        return error_set(err, ERR_NO_PARTITION,
                         "there is a partition %s already; update it, or choose another name", name);
    if (command->verb != PARTITION_CREATE && !present)
        return error_set(err, ERR_NO_PARTITION, "there is no partition \"%.60s\"; `sinfo` lists them", name);
    if (command->verb == PARTITION_DELETE)
        return overrides_check_unused(core, name, err);
    if (command->verb > PARTITION_DELETE || (!present && text_equal_nocase(name, "DEFAULT")))
        return error_set(err, ERR_INVALID, "that cannot be done to a partition %s; name another", name);
    if (!present && !policy_name_check("a partition", name, err))
        return false;
    AUTO_ARENA struct arena arena = { 0 };
    struct partition trial = present ? present->settings : (struct partition){ 0 };
    vector_each (setting, &command->settings) {
        if (!config_set_partition(&arena, &trial, *setting, err))
            return false;
    }
    return find_hosts(core, trial.nodes, &arena, &(host_vector){ 0 }, err);
}

bool core_change_partition(struct core *core, int64_t now_ms, const struct caller *caller,
                           const struct partition_command *command, struct error *err)
{
    tables_begin_event(core, now_ms);
    inventory_lay_out(&core->inventory);
    if (!caller_check_operator(caller, "change a partition", err) ||
        !check_partition_command(core, command, err))
        return false;
    overrides_add_for_partition(core, command);
    refit_pending_jobs(core);
    return true;
}

static bool check_nothing_stranded(struct core *core, const struct config *config, struct error *err)
{
    struct map named = { 0 };
    vector_each (node, &config->nodes)
        map_put_text(&named, node->name, core);
    const struct host *busy = NULL;
    vector_each (host, &core->inventory.hosts) {
        if ((*host)->config && (*host)->node_uses.first && !map_get_text(&named, host_name(*host)))
            busy = *host;
    }
    map_free(&named, NULL);
    return !busy ||
           error_set(err, ERR_CONFIG, "the new file leaves out node %s, where jobs run; drain it first",
                     host_name(busy));
}

void nodes_follow_config(struct core *core)
{
    inventory_configure(&core->inventory, core->config);
    nodes_forget_dropped(core);
    live_pools_follow_config(core);
    overrides_follow_config(core);
    inventory_lay_out(&core->inventory);
    refit_pending_jobs(core);
}

bool core_reconfigure(struct core *core, int64_t now_ms, struct config *config, struct error *err)
{
    tables_begin_event(core, now_ms);
    if (!live_pools_extend_config(core, config, err) || !check_nothing_stranded(core, config, err))
        return false;
    struct config *earlier = core->config;
    core->config = config;
    core->next_id = MAX(core->next_id, config->first_job_id);
    overrides_reset(core);
    nodes_follow_config(core);
    nodes_apply_configured_states(core);
    vector_each (host, &core->inventory.hosts) {
        node_faults_check_memory(core, *host);
        gpu_service_settle(core, *host);
    }
    config_free(earlier);
    pending_settle(core);
    return true;
}
