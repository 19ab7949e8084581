/* What the core keeps in the store besides jobs and nodes. */
#include "core/lifecycle/policy_state.h"
#include "core/lifecycle/pools/hooks.h"

void core_save_entry(struct core *core, const struct record_type *type, const char *key, const void *record)
{
    struct arena *arena = &core->changes.arena;
    struct entry entry = { type, arena_strdup(arena, key), record ? record_copy(arena, type, record) : NULL };
    arena_push(arena, &core->changes.entries, entry);
}

void core_restore_entry(struct core *core, const struct entry *entry)
{
    struct ledger *ledger = &core->policy->ledger;
    if (entry->type == &association_type)
        ledger_put_association(ledger, entry->record);
    else if (entry->type == &qos_type)
        ledger_put_qos(ledger, entry->record);
    else if (entry->type == &usage_record_type)
        ledger_restore_usage_record(ledger, entry->record);
    else if (entry->type == &restore_point_type)
        core->restore_point = *(const struct restore_point *)entry->record;
    else if (entry->type == &reservation_type)
        reservations_restore(core, entry->record);
    else
        live_pools_restore_entry(core, entry);
}
