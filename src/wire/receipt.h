/* receipt.h: orders that act only once, however often a command repeats them after a lost reply.
 *
 * Such a command travels inside a keyed request. The controller stores the reply with the command's changes,
 * and answers a later request that has the same key with that reply. Submissions and steps carry keys of
 * their own, which cost less. */
#pragma once

#include "wire/message.h"

#define RETRY_KEY_BYTES 24

struct keyed_request {
    struct bytes key; /* It starts with the time, so that keys sort by age. */
    enum message_kind kind;
    struct bytes body;
};

struct receipt {
    uint32_t uid;
    enum message_kind kind; /* Of the reply. */
    struct bytes body;
};

extern const struct record_type keyed_request_type, receipt_type;

/* Whether a second copy of this request would act again, or be refused because the first has acted. */
bool receipt_is_needed(enum message_kind kind);
