/* step_keys.h: the keys of a step, each derived from the one before, so that none needs to be handed out.
 *
 *     an attempt's key   known to the controller and the job's agents
 *     a ticket's key     known also to srun and the step's relays
 *     its uses           below */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

enum step_key_use {
    STEP_KEY_HELLO, /* Shown in the clear to an agent. It earns only a relay that waits for TLS. */
    STEP_KEY_TLS,
    STEP_KEY_NONCE, /* For names that other users must not guess. */
};

/* `digest` is the encoded ticket's tls_digest. */
struct bytes step_key_of_ticket(struct arena *arena, struct bytes run_key, struct bytes digest);
struct bytes step_key_for(struct arena *arena, struct bytes ticket_key, enum step_key_use use);
