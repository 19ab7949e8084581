/* daemon_words.h: the command lines of rota's daemons, on which every option has a value. */
#pragma once

#include "base/vector.h"

/* An option whose value is NULL is left out. */
static inline void daemon_words_add(struct arena *arena, string_vector *words, const char *name,
                                    const char *value)
{
    if (!value)
        return;
    arena_push(arena, words, name);
    arena_push(arena, words, value);
}
