/* terms.h: the words that scontrol, sacctmgr and sreport take after their options. */
#pragma once

#include "base/text.h"

/* KEY, KEY=VALUE, KEY+=VALUE or KEY-=VALUE. */
struct term {
    const char *key, *value; /* The value may be NULL. */
    char sign;               /* '+', '-' or 0. */
};

struct term term_read(struct arena *arena, const char *word);
/* The comma-separated list as the term leaves it, sorted. NULL if no name is left. */
const char *term_change_list(struct arena *arena, const char *present, const struct term *term);
/* Whether `word`, in any case, is `name` or at least `shortest` letters of it. */
bool term_abbreviates(const char *word, const char *name, size_t shortest);
