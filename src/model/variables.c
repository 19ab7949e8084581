#include "model/variables.h"

#include "base/map.h"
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

const char **variables_finish(const struct variables *variables)
{
    size_t count = variables->entries.count;
    const char **first = (const char **)arena_alloc(variables->arena, (count + 1) * sizeof *first) + count;
    struct map seen = { 0 };
    while (count-- > 0) {
        const char *entry = variables->entries.items[count];
        size_t name_size = strcspn(entry, "=");
        if (map_get(&seen, entry, name_size))
            continue;
        map_put(&seen, entry, name_size, &seen);
        if (entry[name_size])
            *--first = entry;
    }
    map_free(&seen, NULL);
    return first;
}
