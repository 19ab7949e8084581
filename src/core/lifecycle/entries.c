/* What the core keeps in the store besides jobs and nodes. */
#include "core/lifecycle/state.h"

void core_save_entry(struct core *core, const struct record_type *type, const char *key, const void *record)
{
    struct arena *arena = &core->changes.arena;
    struct entry entry = { type, arena_strdup(arena, key), record ? record_copy(arena, type, record) : NULL };
    arena_push(arena, &core->changes.entries, entry);
}

void core_restore_entry(struct core *core, const struct entry *entry)
{
    (void)core, (void)entry;
}
