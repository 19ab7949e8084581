#include "node/shepherd/environment.h"

#include "base/map.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

void environment_put(struct environment *environment, const char *entry)
{
    arena_push(environment->arena, &environment->entries, entry);
}

void environment_put_all(struct environment *environment, const string_vector *entries)
{
    vector_each (entry, entries)
        environment_put(environment, *entry);
}

void environment_set(struct environment *environment, const char *name, const char *value)
{
    if (value)
        environment_put(environment, arena_printf(environment->arena, "%s=%s", name, value));
}

void environment_set_number(struct environment *environment, const char *name, uint64_t value)
{
    environment_put(environment, arena_printf(environment->arena, "%s=%" PRIu64, name, value));
}

void environment_unset(struct environment *environment, const char *name)
{
    environment_put(environment, name);
}

const char *environment_get(const struct environment *environment, const char *name)
{
    for (size_t i = environment->entries.count; i-- > 0;) {
        const char *rest = text_after(environment->entries.items[i], name);
        if (rest && (*rest == '=' || !*rest))
            return *rest ? rest + 1 : NULL;
    }
    return NULL;
}

const char **environment_finish(const struct environment *environment)
{
    size_t count = environment->entries.count;
    const char **first = (const char **)arena_alloc(environment->arena, (count + 1) * sizeof *first) + count;
    struct map seen = { 0 };
    while (count-- > 0) {
        const char *entry = environment->entries.items[count];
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
