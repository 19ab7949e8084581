#include "cli/slurm/terms.h"

#include <string.h>

struct term term_read(struct arena *arena, const char *word)
{
    const char *equals = strchr(word, '=');
    if (!equals)
        return (struct term){ word };
    bool has_sign = equals > word && strchr("+-", equals[-1]);
    const char *value = equals + 1;
    size_t length = strlen(value);
    bool quoted = length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;
    return (struct term){ arena_copy(arena, word, (size_t)(equals - word) - has_sign),
                          quoted ? arena_copy(arena, value + 1, length - 2) : value,
                          (char)(has_sign ? equals[-1] : 0) };
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *term_change_list(struct arena *arena, const char *present, const struct term *term)
{
    string_vector given = text_split(arena, term->value, ","),
                  old = text_split(arena, term->sign ? present : NULL, ","), names = { 0 };
    vector_each (name, &old) {
        if (!strings_contain(&given, *name))
            arena_push(arena, &names, *name);
    }
    vector_each (name, &given) {
        if (term->sign != '-' && !strings_contain(&names, *name))
            arena_push(arena, &names, *name);
    }
    vector_sort(&names, compare_names);
    return names.count ? text_join(arena, &names, ",") : NULL;
}

bool term_abbreviates(const char *word, const char *name, size_t shortest)
{
    return strlen(word) >= shortest && text_after_nocase(name, word);
}
