/* step_keys.h: the keys of a step. Each key is derived from the one before, so no key of a step needs to be
 * sent to the agents.
 *
 *     an attempt's key     is known to the controller and the job's agents
 *     a ticket's key       is known also to srun and the step's relays
 *     a key for each use   is derived from the ticket's key, as step_key_use lists */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

enum step_key_use {
    /* This key is shown to an agent in the clear. It only makes the agent start a relay, which then demands
     * TLS. */
    STEP_KEY_HELLO,
    STEP_KEY_TLS,
    STEP_KEY_NONCE, /* This key makes names that other users must not be able to guess. */
};

/* `digest` is the tls_digest of the encoded ticket. */
struct bytes step_key_of_ticket(struct arena *arena, struct bytes run_key, struct bytes digest);
struct bytes step_key_for(struct arena *arena, struct bytes ticket_key, enum step_key_use use);
