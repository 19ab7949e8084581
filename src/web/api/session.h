/* session.h: the state that a worker keeps from one call to the next. */
#pragma once

#include "base/map.h"
#include "client/client.h"

#include <jansson.h>

struct session {
    uint32_t days;
    struct client *client;
    struct job_index *index;
    struct map user_names;
    /* The last answer to GET /attention. It is costly to find, so it is cached until attention_ms. */
    json_t *attention;
    int64_t attention_ms;
};

void session_hang_up(struct session *session);
void session_free(struct session *session);
const char *session_user_name(struct session *session, uint32_t uid);
