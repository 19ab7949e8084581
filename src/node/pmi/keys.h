/* keys.h: a key-value space of bounded size, which ranks fill and which fences share among the nodes. This
 * module does no I/O. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"

/* Ranks are told these limits, and size their buffers by them. Each limit includes the NUL. */
#define PMI_KEY_BYTES 64
#define PMI_VALUE_BYTES 1024

/* A zeroed struct is empty. */
struct pmi_keys {
    struct map values;
    size_t held_bytes;
    /* The pairs put on this node since the last fence, as key, NUL, value, NUL, and so on. */
    struct buffer unshared;
};

/* A NULL key or value is reported as an error. */
bool pmi_keys_put(struct pmi_keys *keys, const char *key, const char *value, struct error *err);
/* Returns NULL if the key is absent. */
const char *pmi_keys_get(const struct pmi_keys *keys, const char *key);
/* Stores the pairs from the `unshared` buffer of any node. */
bool pmi_keys_merge(struct pmi_keys *keys, struct bytes unshared, struct error *err);
void pmi_keys_free(struct pmi_keys *keys);
