#include "node/pmi/keys.h"

#include "base/size.h"
#include "node/pmi/pmi.h"

#include <string.h>

#define MAX_HELD_BYTES (256 * MIB)
#define MAX_UNSHARED_BYTES (PMI_MAX_BLOB_BYTES / 2)
/* The map and the allocator add roughly this much to each entry, so tiny entries are counted at their real
 * cost. */
#define ENTRY_OVERHEAD_BYTES 80

static bool store(struct pmi_keys *keys, const char *key, const char *value, struct error *err)
{
    if (strlen(key) > PMI_KEY_BYTES || strlen(value) > PMI_VALUE_BYTES)
        return error_set(err, ERR_TOO_LARGE, "a key may have %d bytes and a value %d", PMI_KEY_BYTES,
                         PMI_VALUE_BYTES);
    char *old = map_get_text(&keys->values, key);
    size_t held = keys->held_bytes + strlen(value);
    held = old ? held - strlen(old) : held + strlen(key) + ENTRY_OVERHEAD_BYTES;
    if (held > MAX_HELD_BYTES)
        return error_set(err, ERR_TOO_LARGE, "the ranks have put more than %s in all",
                         size_text(MAX_HELD_BYTES).text);
    keys->held_bytes = held;
    map_put_text(&keys->values, key, xstrdup(value));
    free(old);
    return true;
}

bool pmi_keys_put(struct pmi_keys *keys, const char *key, const char *value, struct error *err)
{
    if (!key || !value)
        return error_set(err, ERR_PROTOCOL, "both a key and a value are needed");
    if (keys->unshared.size >= MAX_UNSHARED_BYTES)
        return error_set(err, ERR_TOO_LARGE, "one node may put %s between fences",
                         size_text(MAX_UNSHARED_BYTES).text);
    if (!store(keys, key, value, err))
        return false;
    buffer_append(&keys->unshared, key, strlen(key) + 1);
    buffer_append(&keys->unshared, value, strlen(value) + 1);
    return true;
}

const char *pmi_keys_get(const struct pmi_keys *keys, const char *key)
{
    return key ? map_get_text(&keys->values, key) : NULL;
}

static const char *take_text(struct bytes *rest)
{
    const char *text = rest->data, *end = memchr(text, 0, rest->size);
    if (!end)
        return NULL;
    *rest = (struct bytes){ end + 1, rest->size - (size_t)(end + 1 - text) };
    return text;
}

bool pmi_keys_merge(struct pmi_keys *keys, struct bytes unshared, struct error *err)
{
    while (unshared.size) {
        const char *key = take_text(&unshared), *value = take_text(&unshared);
        if (!key || !value)
            return error_set(err, ERR_PROTOCOL, "another node's keys are cut short");
        if (!store(keys, key, value, err))
            return false;
    }
    return true;
}

void pmi_keys_free(struct pmi_keys *keys)
{
    map_free(&keys->values, free);
    buffer_free(&keys->unshared);
    keys->held_bytes = 0;
}
