/* keys.h: a key-value space of bounded size, which ranks fill and fences share among nodes. No I/O. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"

/* What ranks are told, and size their buffers by. Each counts a NUL. */
#define PMI_KEY_BYTES 64
#define PMI_VALUE_BYTES 1024

/* A zeroed one is empty. */
struct pmi_keys {
    struct map values;
    size_t held_bytes;
    struct buffer unshared; /* What was put here since the last fence: key, NUL, value, NUL, and so on. */
};

/* Either text may be NULL, which is an error. */
bool pmi_keys_put(struct pmi_keys *keys, const char *key, const char *value, struct error *err);
const char *pmi_keys_get(const struct pmi_keys *keys, const char *key); /* NULL if absent. */
/* Takes in some node's `unshared`. */
bool pmi_keys_merge(struct pmi_keys *keys, struct bytes unshared, struct error *err);
void pmi_keys_free(struct pmi_keys *keys);
