/* session.h: the state that a worker keeps from one call to the next. */
#pragma once

#include "base/map.h"
#include "client/client.h"

#include <jansson.h>

struct cached_json {
    json_t *value;
    int64_t until_ms;
};

struct session {
    uint32_t days;
    struct client *client;
    struct job_index *index;
    struct map user_names;
    /* These are costly to find: the jobs that need attention, those that have waited longest, and the
     * accounts that the user coordinates. */
    struct cached_json attention, waiting, coordinated;
};

void session_hang_up(struct session *session);
void session_free(struct session *session);
const char *session_user_name(struct session *session, uint32_t uid);
