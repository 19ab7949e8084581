/* api_call.h: one call, as a worker's handler sees it. */
#pragma once

#include "base/text.h"
#include "client/json_build.h"
#include "web/api/session.h"
#include "web/worker_protocol.h"

struct parameter {
    const char *name, *value;
};

struct api_call {
    struct session *session;
    struct client *client;
    const struct call *call;
    struct arena *arena;
    VECTOR(struct parameter) parameters;
    struct answer answer; /* Its status starts as STATUS_OK. */
    struct buffer out;
};

typedef bool api_handler(struct api_call *api, struct error *err);

/* Refuses any parameter that is not in `allowed`, a list with commas. An empty value counts as none. */
bool api_call_read_query(struct api_call *api, const char *allowed, struct error *err);
const char *api_call_text(const struct api_call *api, const char *name); /* Or NULL. */
/* These leave the result as it is when the parameter is absent. */
bool api_call_number(const struct api_call *api, const char *name, int64_t least, int64_t most,
                     int64_t *value, struct error *err);
/* The value's place among `choices`, a list with commas. */
bool api_call_choice(const struct api_call *api, const char *name, const char *choices, size_t *index,
                     struct error *err);
bool api_call_states(const struct api_call *api, uint32_t *states, struct error *err);
bool api_call_job(const struct api_call *api, struct job_ref *ref, struct error *err);

/* The part of a list that `offset` and `limit` ask for. */
struct slice {
    size_t first, end, total;
};

bool api_call_slice(const struct api_call *api, size_t total, struct slice *slice, struct error *err);
json_t *slice_json(const struct slice *slice); /* An object, for the list to be added to. */

/* Takes the value, and gives true. */
bool api_call_reply(struct api_call *api, json_t *value);
