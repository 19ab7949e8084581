/* error.h: an error has a code for programs, and a sentence for people that names the cause and the cure. */
#pragma once

#include "base/alloc.h"

#include <stdbool.h>

/* Codes are sent in messages, so a number never changes its meaning. */
enum error_code {
    ERR_NONE = 0,
    ERR_SYNTAX = 1,      /* The text cannot be parsed. */
    ERR_SYSTEM = 2,      /* The operating system refused. */
    ERR_UNSUPPORTED = 3, /* The feature is recognised, and the message names it as unsupported. */
    ERR_TOO_LARGE = 4,
    ERR_PROTOCOL = 5,
    ERR_NO_CLUSTER = 6,
    ERR_DISCONNECTED = 7,
    ERR_TIMEOUT = 8,
    ERR_STORE = 9,
    ERR_PERMISSION = 10,
    ERR_CONFIG = 11,
    ERR_BUSY = 12,
    ERR_INVALID = 13,       /* The input parses, but is out of range or contradicts itself. */
    ERR_TRY_LATER = 14,     /* The daemon has no capacity for the request now. Disconnect, and ask again. */
    ERR_UNCONFIRMED = 15,   /* The store has yet to confirm the request, which may still take effect. */
    ERR_OTHER_CLUSTER = 16, /* An agent has jobs that another cluster gave it. */

    ERR_NO_JOB = 20,
    ERR_JOB_ENDED = 21,
    ERR_JOB_NOT_PENDING = 22,
    ERR_JOB_NOT_RUNNING = 23,
    ERR_JOB_NOT_SUSPENDED = 24,
    ERR_JOB_PENDING = 25,
    ERR_DISABLED = 26, /* The job's own settings forbid it. */
    ERR_TOO_MANY_JOBS = 27,
    ERR_STEP_TOO_LARGE = 28, /* The step asks for more than its job has. */

    ERR_NO_PARTITION = 40,
    ERR_PARTITION_CLOSED = 41,
    ERR_NO_NODE = 42,
    ERR_NODE_STATE = 43,
    ERR_NO_FIT = 44, /* No set of nodes could ever hold the request. */
    ERR_NODE_COUNT = 45,
    ERR_TIME_LIMIT = 46,
    ERR_MEMORY_LIMIT = 47,
    ERR_GRES = 48,
    ERR_FEATURE = 49,
    ERR_LICENSE = 50,
    ERR_ARRAY = 51,
    ERR_DEPENDENCY = 52,
    ERR_ACCESS = 53, /* The partition is closed to this group, account or QOS. */
    ERR_ACCOUNT = 70,
    ERR_QOS = 71,
    ERR_QUOTA = 72,
    ERR_RESERVATION = 73,
    ERR_RESERVATION_ACCESS = 74,
    ERR_NODES_BUSY = 75,
    ERR_HOOK = 76, /* The site's submit hook refused the job, or failed. */
};

struct error {
    enum error_code code;
    char text[768];
    int system_errno; /* The errno that error_errno saw, or 0. error_wrap keeps it. */
};

void error_fill(struct error *err, enum error_code code, const char *format, ...) PRINTF_LIKE(3, 4);
void error_fill_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

static inline bool error_false(void)
{
    return false;
}

/* Each of the next three macros fills the error and evaluates to false, so that reporting a failure takes one
 * line. They are macros so that static analysers can see the false. */
#define error_set(err, code, ...) (error_fill(err, code, __VA_ARGS__), error_false())
/* Sets the code ERR_SYSTEM and the text "TEXT: what errno means". It leaves errno as it was. */
#define error_errno(err, ...) (error_fill_errno(err, __VA_ARGS__), error_false())
/* Puts "TEXT: " before the error's sentence, to add context that only the caller knows. */
#define error_wrap(err, ...) (error_prefix(err, __VA_ARGS__), error_false())
