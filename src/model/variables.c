#include "model/variables.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

void variables_put(struct variables *variables, const char *entry)
{
    arena_push(variables->arena, &variables->entries, entry);
}

void variables_put_all(struct variables *variables, const string_vector *entries)
{
    vector_each (entry, entries)
        variables_put(variables, *entry);
}

void variables_set(struct variables *variables, const char *name, const char *value)
{
    if (value)
        variables_put(variables, arena_printf(variables->arena, "%s=%s", name, value));
}

void variables_set_number(struct variables *variables, const char *name, uint64_t value)
{
    variables_put(variables, arena_printf(variables->arena, "%s=%" PRIu64, name, value));
}

void variables_unset(struct variables *variables, const char *name)
{
    variables_put(variables, name);
}

const char *variables_get(const struct variables *variables, const char *name)
{
    for (size_t i = variables->entries.count; i-- > 0;) {
        const char *rest = text_after(variables->entries.items[i], name);
        if (rest && (*rest == '=' || !*rest))
            return *rest ? rest + 1 : NULL;
    }
    return NULL;
}

/* Adds the entry's name to a table of `mask` + 1 slots, and returns false if the name was there already. A
 * map would allocate for each name, at the start of every job. */
static bool add_name(const char **table, size_t mask, const char *entry, size_t name_size)
{
    size_t slot = 0;
    for (size_t i = 0; i < name_size; i++)
        slot = slot * 31 + (unsigned char)entry[i];
    for (slot &= mask; table[slot]; slot = (slot + 1) & mask) {
        if (strncmp(table[slot], entry, name_size) == 0 && strchr("=", table[slot][name_size]))
            return false;
    }
    table[slot] = entry;
    return true;
}

const char **variables_finish(const struct variables *variables)
{
    size_t count = variables->entries.count, slots = 2;
    while (slots < 2 * count)
        slots *= 2;
    const char **seen = arena_alloc(variables->arena, slots * sizeof *seen);
    const char **first = (const char **)arena_alloc(variables->arena, (count + 1) * sizeof *first) + count;
    while (count-- > 0) {
        const char *entry = variables->entries.items[count];
        size_t name_size = strcspn(entry, "=");
        if (add_name(seen, slots - 1, entry, name_size) && entry[name_size])
            *--first = entry;
    }
    return first;
}
