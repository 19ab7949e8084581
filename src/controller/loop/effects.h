/* effects.h: the core's effects as messages for agents. It runs on the store's thread, since a launch carries
 * a script and a context that only the store has. */
#pragma once

#include "core/core.h"
#include "store/store.h"

/* The tasks of an array and the nodes of a job come one after another, so the last payload read is usually
 * the next one wanted. */
struct last_payload {
    struct bytes hash, data;
    struct arena arena;
};

/* Start one as { .store = store }. The effects that it is given must outlast it. */
struct effect_packer {
    struct store *store;
    struct last_payload script, context, bare_context;
};

/* Appends the message of an effect that is for a node. Only a launch can fail, and then nothing is added. */
bool effects_pack(struct effect_packer *packer, const struct effect *effect, struct buffer *frames,
                  struct error *err);
void effects_free_packer(struct effect_packer *packer);
