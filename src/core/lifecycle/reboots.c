#include "core/lifecycle/reboots.h"

#include "base/text.h"
#include "core/lifecycle/hosts.h"
#include "core/lifecycle/tables.h"

static bool is_issued(const struct node *record)
{
    return record->reboot && record->reboot->issued_ms.set;
}

bool reboots_check_command(const struct core *core, const struct host *host,
                           const struct node_command *command, struct error *err)
{
    const struct reboot *wanted = command->reboot;
    if (command->verb == NODE_CANCEL_REBOOT)
        return !is_issued(host->stored) ||
               error_set(err, ERR_NODE_STATE,
                         "node %s has been told to reboot already; if it has not done so, set State=RESUME",
                         host_name(host));
    if (!core->config->reboot_command)
        return error_set(
            err, ERR_DISABLED,
            "RebootProgram isn't defined; set it in the configuration, as in RebootProgram=/sbin/reboot");
    if (!wanted || command->gpus ||
        (wanted->next_state != NODE_KEEP_STATE && wanted->next_state != NODE_RESUME &&
         wanted->next_state != NODE_DOWN))
        return error_set(err, ERR_NODE_STATE,
                         "a reboot takes whole nodes, and nextstate=RESUME or nextstate=DOWN");
    return !host->stored->owner.set || text_equal_nocase(command->nodes, "ALL") ||
           error_set(err, ERR_PERMISSION, "node %s is a user's own, so only that user can reboot it",
                     host_name(host));
}

static void forget_reboot(const struct core *core, struct node *record)
{
    record->drain &= !record->reboot->drains;
    record->reboot = NULL;
    if (!record->drain && !record->down)
        hosts_set_reason(core, record, NULL);
}

static void request(struct core *core, struct host *host, const struct node_command *command, uint32_t uid)
{
    struct node record = *host->stored;
    struct reboot reboot = record.reboot ? *record.reboot : (struct reboot){ 0 };
    if (command->reboot->next_state != NODE_KEEP_STATE)
        reboot.next_state = command->reboot->next_state;
    bool drains_now = command->reboot->drains && (!record.drain || record.unhealthy);
    if (drains_now) {
        reboot.drains = record.drain = true;
        record.unhealthy = false;
    }
    if (command->reason || (drains_now && !record.down)) {
        hosts_set_reason(core, &record, text_or(command->reason, "Reboot ASAP"));
        record.reason_uid = uid;
        record.reason_is_operators = true;
    }
    record.reboot = &reboot;
    record.configured = host->config;
    hosts_save(core, host, &record);
    core->policy->reboots_are_issued = false;
}

void reboots_apply_command(struct core *core, struct host *host, const struct node_command *command,
                           uint32_t uid)
{
    struct node record = *host->stored;
    if (command->verb == NODE_REBOOT && !record.owner.set) {
        request(core, host, command, uid);
    } else if (command->verb == NODE_CANCEL_REBOOT && record.reboot) {
        forget_reboot(core, &record);
        hosts_save(core, host, &record);
    }
}

void reboots_yield_to(enum node_verb verb, struct arena *arena, struct node *record)
{
    if (!record->reboot || verb == NODE_KEEP_STATE)
        return;
    struct reboot *reboot = arena_copy(arena, record->reboot, sizeof *reboot);
    reboot->drains &= verb == NODE_DOWN;
    if (verb == NODE_DOWN)
        reboot->next_state = NODE_DOWN;
    else if (verb == NODE_DRAIN && reboot->next_state == NODE_RESUME)
        reboot->next_state = NODE_KEEP_STATE;
    record->reboot = verb == NODE_RESUME && is_issued(record) ? NULL : reboot;
}

/* A machine that somebody has rebooted by hand meanwhile is not rebooted again. */
void reboots_note_connection(const struct core *core, const struct machine *machine, struct node *record)
{
    const struct machine *earlier = record->machine;
    if (!record->reboot || !earlier ||
        !(machine_has_rebooted(earlier, machine) ||
          (is_issued(record) && earlier->agent_start_ms != machine->agent_start_ms)))
        return;
    enum node_verb next_state = record->reboot->next_state;
    record->down =
        next_state == NODE_DOWN || (next_state == NODE_KEEP_STATE && !is_issued(record) && record->down);
    if (next_state == NODE_RESUME)
        record->drain = record->unhealthy = record->lacks_memory = false;
    if (record->down && !record->reason_is_operators)
        hosts_set_reason(core, record, "Reboot complete");
    forget_reboot(core, record);
}

static void issue(struct core *core, struct host *host)
{
    struct node record = *host->stored;
    struct reboot reboot = *record.reboot;
    reboot.issued_ms = maybe_of(core->now_ms);
    if (record.down && reboot.next_state == NODE_KEEP_STATE)
        reboot.next_state = NODE_DOWN;
    record.reboot = &reboot;
    record.down = true;
    record.lost = false;
    if (!record.reason)
        hosts_set_reason(core, &record, "Reboot issued");
    hosts_save(core, host, &record);
    tables_emit(core, (struct effect){ EFFECT_REBOOT, .rebooted_node = arena_strdup(&core->changes.arena,
                                                                                    host_name(host)) });
}

void reboots_advance(struct core *core)
{
    if (core->policy->reboots_are_issued || !core->plan_due || core->halted)
        return;
    core->policy->reboots_are_issued = true;
    vector_each (each, &core->inventory.hosts) {
        struct host *host = *each;
        if (!host->stored->reboot || is_issued(host->stored))
            continue;
        if (host->responding && !host->node_uses.first && core->config->reboot_command)
            issue(core, host);
        else
            core->policy->reboots_are_issued = false;
    }
}
