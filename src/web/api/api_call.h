/* api_call.h: one call of the API as a handler sees it, with helpers that read the call's parameters and
 * write its answer. */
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
    struct answer answer; /* The status starts as STATUS_OK. */
    struct buffer out;
};

typedef bool api_handler(struct api_call *api, struct error *err);

/* Parses the query, and refuses any parameter that is not in `allowed`, a comma-separated list. A
 * parameter with an empty value counts as absent. */
bool api_call_read_query(struct api_call *api, const char *allowed, struct error *err);
const char *api_call_text(const struct api_call *api, const char *name); /* Returns NULL if absent. */
/* These four leave their result unchanged when the parameter is absent. */
bool api_call_number(const struct api_call *api, const char *name, int64_t min, int64_t max, int64_t *value,
                     struct error *err);
/* Sets *index to the value's position in `choices`, a comma-separated list. */
bool api_call_choice(const struct api_call *api, const char *name, const char *choices, size_t *index,
                     struct error *err);
bool api_call_states(const struct api_call *api, uint32_t *states, struct error *err);
bool api_call_flag(const struct api_call *api, const char *name, bool *flag, struct error *err);
/* These two read the job or the node in the path. */
bool api_call_subject(const struct api_call *api, const char **text, struct error *err);
bool api_call_job(const struct api_call *api, struct job_ref *ref, struct error *err);

/* The part of a list that the parameters `offset` and `limit` ask for. */
struct page_range {
    size_t first, end, total;
};

bool api_call_page_range(const struct api_call *api, size_t total, struct page_range *range,
                         struct error *err);
/* Returns an object that describes the range. The caller adds the list to that object. */
json_t *page_range_json(const struct page_range *range);

/* Writes `value` as the body of the answer, and returns true. Takes `value`. */
bool api_call_reply(struct api_call *api, json_t *value);
/* Answers 404 with a code of the handler's own, and returns true. */
bool api_call_reply_missing(struct api_call *api, const char *code, const char *message);

typedef json_t *api_finder(struct api_call *api, struct error *err);
/* Returns what `find` returned last, or calls it again. The longer that a call takes, the longer its result
 * is kept. The cache owns the result. */
json_t *api_call_cached(struct api_call *api, struct cached_json *cache, api_finder *find, struct error *err);
