#include "model/resource_alias.h"

#include "base/text.h"

#include <string.h>

bool resource_aliases_parse(struct arena *arena, const char *text, resource_alias_vector *aliases,
                            struct error *err)
{
    string_vector items = text_split(arena, text, ", ");
    vector_each (item, &items) {
        string_vector sides = text_split(arena, *item, ":=");
        if (sides.count != 2 || strpbrk(*item, "&|()[]*!"))
            return error_set(err, ERR_CONFIG, "cannot use \"%.60s\"; write NAME:MEANING, as in rmem:h_vmem",
                             *item);
        arena_push(arena, aliases, (struct resource_alias){ sides.items[0], sides.items[1] });
    }
    return true;
}

const char *resource_alias_meaning(const resource_alias_vector *aliases, const char *name)
{
    vector_each (alias, aliases) {
        if (text_equal(alias->name, name))
            return alias->meaning;
    }
    return name;
}
