/* receipt.h: making a request act only once, however often a command repeats it after a lost reply.
 *
 * Such a request travels inside a keyed request. The controller stores the reply as a receipt, in the same
 * commit as the request's changes. If a later request has the same key, the controller answers with the
 * stored reply. Submissions and steps carry keys of their own, which cost less. */
#pragma once

#include "model/job_command.h"
#include "wire/message.h"

#define RETRY_KEY_BYTES 24

struct keyed_request {
    struct bytes key; /* The key starts with the time, so that keys sort by age. */
    enum message_kind kind;
    struct bytes body;
};

struct receipt {
    uint32_t uid;
    enum message_kind kind; /* The kind of the reply. */
    struct bytes body;
    /* This is set while a job command is unfinished. `body` is then its result so far. */
    const struct command_progress *progress;
};

extern const struct record_type keyed_request_type, receipt_type;

/* Whether a second copy of this request would act again, or be refused because the first has acted. */
bool receipt_is_needed(enum message_kind kind);
