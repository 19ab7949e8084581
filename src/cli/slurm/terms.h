/* terms.h: parses the KEY=VALUE words that scontrol, sacctmgr and sreport take after their options. */
#pragma once

#include "base/text.h"

/* A term has the form KEY, KEY=VALUE, KEY+=VALUE or KEY-=VALUE. */
struct term {
    const char *key, *value; /* The value may be NULL. */
    char sign;               /* '+', '-' or 0. */
};

struct term term_read(struct arena *arena, const char *word);
/* Applies the term to the comma-separated list `present`, and returns the new list, sorted. Returns NULL if
 * no name is left. */
const char *term_change_list(struct arena *arena, const char *present, const struct term *term);
/* Whether `word` is `name`, or a prefix of `name` with at least `shortest` letters. Case is ignored. */
bool term_abbreviates(const char *word, const char *name, size_t shortest);
