/* entry.h: defines a small record that is stored under a key, such as an account or a token. The store loads
 * all the entries of a kind at once. So entries suit what administrators and users define, and not what every
 * job produces. */
#pragma once

#include "base/record.h"

struct entry {
    const struct record_type *type; /* The type must have a row in wire/entries.def. */
    const char *key;
    const void *record; /* NULL removes the entry. */
};
