/* entry.h: a small record that is kept under a key, such as an account or a token. The store loads all the
 * entries of a kind at once, so this suits what an admin or a user makes, and not what each job does. */
#pragma once

#include "base/record.h"

struct entry {
    const struct record_type *type; /* One that has a row in wire/entries.def. */
    const char *key;
    const void *record; /* NULL removes the entry. */
};
