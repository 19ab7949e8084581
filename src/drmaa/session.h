/* session.h: the process's one session, and each call's use of it. */
#pragma once

#include "drmaa/results.h"
#include "drmaa/watcher.h"

#include <locale.h>
#include <sys/types.h>

struct identity {
    uid_t uid;
    gid_t gid;
};

/* A call keeps its session in memory, even if another thread ends the session meanwhile. */
struct call {
    struct session *session;
    struct watcher *watcher;
    struct client *client;    /* Use call_client. */
    struct identity identity; /* The client speaks for this identity. */
    struct arena arena;
    /* The thread uses the C locale during the call, so that "1.5G" is read as the commands read it. */
    locale_t callers_locale;
};

#define AUTO_CALL CLEANUP(call_end)

/* Begins a call, which the caller has zeroed. Returns DRMAA_ERRNO_SUCCESS or DRMAA_ERRNO_NO_ACTIVE_SESSION.
 */
int call_begin(struct call *call, struct text_out out);
/* Returns a client that no other thread uses until the call ends. */
struct client *call_client(struct call *call);
void call_end(struct call *call);
