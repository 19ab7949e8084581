/* entries.h: the kinds of entry, which are the records that the store keeps by kind and key. Each row of
 * entries.def gives the name that a kind is stored under, which never changes, and the kind's record. */
#pragma once

#include "wire/codec.h"

struct entry_kind {
    const char *name;
    struct codec codec;
};

extern const struct entry_kind entry_kinds[];
extern const size_t entry_kind_count;

const struct entry_kind *entry_kind_of(const struct record_type *type);
/* Returns NULL for a kind from a newer release. */
const struct entry_kind *entry_kind_named(const char *name);
