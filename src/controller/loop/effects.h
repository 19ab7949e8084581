/* effects.h: turning the core's effects into messages for agents.
 *
 * This code runs on the store's thread, since a launch carries a script and a context that only the store
 * has. */
#pragma once

#include "controller/loop/item_cache.h"
#include "controller/loop/launch_folder.h"
#include "core/core.h"

/* The payload that was read last. The tasks of an array and the nodes of a job are launched one after
 * another, so the next launch usually wants the same payload. */
struct last_payload {
    struct bytes hash, data;
    struct arena arena;
};

/* Initialise a packer with its first two members. */
struct effect_packer {
    struct store *store;
    struct item_cache *items;
    struct last_payload script, context, bare_context;
    struct launch_folder folder;
};

/* Appends the message for an effect that is meant for a node. Only a launch can fail, and then nothing is
 * appended. */
bool effects_pack(struct effect_packer *packer, const struct effect *effect, struct buffer *frames,
                  struct error *err);
/* Drops the payloads that are too large to keep until the next commit, and those that were not found. */
void effects_trim_packer(struct effect_packer *packer);
void effects_free_packer(struct effect_packer *packer);
