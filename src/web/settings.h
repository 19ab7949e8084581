/* settings.h: the options that the server was started with, and its fixed limits. docs/web.md lists the
 * limits for users. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>

struct web_settings {
    const char *dir;
    const char *listen;
    const char *certificate, *key; /* These are paths. NULL means plain HTTP. */
    /* The names by which the server may be reached, besides localhost and numeric addresses. */
    string_vector hosts;
    const char *run_as; /* The user that the HTTP process becomes, if root started the server. */
    uint32_t days;      /* How long an ended job stays in the list. */
    bool insecure, no_token;
};

enum {
    WEB_DEFAULT_PORT = 7684,

    WEB_MAX_HEADER_BYTES = 16 << 10,
    WEB_MAX_BODY_BYTES = 1 << 20,
    WEB_MAX_ANSWER_BYTES = 32 << 20,
    WEB_MAX_CONNECTIONS = 512,
    WEB_MAX_WORKERS = 128,
    WEB_MAX_STREAMS = 64,
    WEB_MAX_STREAMS_PER_TOKEN = 8,

    WEB_REQUEST_TIMEOUT_S = 10, /* This limits the whole request, however steadily it trickles in. */
    WEB_WORK_TIMEOUT_S = 60,
    WEB_READER_TIMEOUT_S = 60,
    WEB_MAX_WAIT_S = 30, /* The longest that a call may wait for an event. */
};
