/* outage.h: decides how long a command waits for a controller that cannot serve it, and what the command
 * says meanwhile. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum outage_policy {
    OUTAGE_FAIL,       /* Do not wait. */
    OUTAGE_WAIT_SHORT, /* Wait for OUTAGE_TIMEOUT_S. */
    OUTAGE_WAIT,       /* Wait until the cluster is taken down. */
    /* Wait until the cluster's folder is removed. Commands that follow jobs use this, because jobs outlast
     * `rota down`. */
    OUTAGE_FOLLOW,
};

/* The progress of one wait. Initialize it with its first two members. */
struct outage {
    enum outage_policy policy;
    int64_t since_ms; /* When the controller was last known to serve, on the steady clock. */
    int extra_ms;     /* This is added to OUTAGE_TIMEOUT_S. */
    int pause_ms;
    bool announced;
};

/* Returns OUTAGE_WAIT inside a job, and otherwise OUTAGE_WAIT_SHORT. */
enum outage_policy outage_default_policy(void);
/* Whether the error comes from an outage, so that the same request may well succeed later. */
bool outage_is_cause(const struct error *err);

/* Returns how long to pause after this failure. The pause grows from call to call. */
int outage_next_pause_ms(struct outage *outage, const struct error *cause);
/* Pauses before the next try. If it is time to give up, returns false without pausing. */
bool outage_pause(struct outage *outage, const struct error *cause);
/* Says why the command waits. The line is printed once for each outage, and only to a terminal. */
void outage_announce(struct outage *outage, const char *why);
/* Notes that this thread has waited in vain, so that a request which follows at once does not wait all
 * over again. */
void outage_give_up(void);
/* Whether this thread gave up a moment ago, so that a new request meets the same outage. */
bool outage_was_just_given_up(void);
/* Notes that a request has been served, so that the next outage gets a full wait. */
void outage_end(void);
