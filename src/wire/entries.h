/* entries.h: the kinds of entry. Each row of entries.def gives the name that a kind is stored under, which
 * never changes, and its record. */
#pragma once

#include "wire/codec.h"

struct entry_kind {
    const char *name;
    struct codec codec;
};

extern const struct entry_kind entry_kinds[];
extern const size_t entry_kind_count;

const struct entry_kind *entry_kind_of(const struct record_type *type);
const struct entry_kind *entry_kind_named(const char *name); /* NULL for one from a newer release. */
