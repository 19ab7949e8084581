/* outage.h: how long a command waits for a controller that cannot serve it, and what it says meanwhile. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum outage_policy {
    OUTAGE_FAIL,       /* At once. */
    OUTAGE_WAIT_SHORT, /* For OUTAGE_TIMEOUT_S. */
    OUTAGE_WAIT,       /* Until the cluster is taken down. */
    OUTAGE_FOLLOW,     /* Until its folder is removed. For following jobs, which outlast `rota down`. */
};

/* Start one with its first two members. */
struct outage {
    enum outage_policy policy;
    int64_t since_ms; /* When the controller was last known to serve, on the steady clock. */
    int extra_ms;     /* Added to OUTAGE_TIMEOUT_S. */
    int pause_ms;
    bool announced;
};

/* OUTAGE_WAIT inside a job, and otherwise OUTAGE_WAIT_SHORT. */
enum outage_policy outage_default_policy(void);
/* Whether the same request may well succeed later. */
bool outage_is_cause(const struct error *err);

/* How long to pause after this failure. It grows from call to call. */
int outage_next_pause_ms(struct outage *outage, const struct error *cause);
/* Pauses before the next try. False, at once, if it is time to give up. */
bool outage_pause(struct outage *outage, const struct error *cause);
/* Says why the command waits, once, and only to a terminal. */
void outage_announce(struct outage *outage, const char *why);
/* Notes that a wait has been in vain. A request that follows at once will not wait all over again. */
void outage_give_up(void);
/* Whether this process gave up a moment ago, so that a new request meets the same outage. */
bool outage_was_just_given_up(void);
/* Notes that a request has been served, so that the next outage gets a full wait. */
void outage_end(void);
