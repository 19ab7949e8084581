/* routes.h: the table of the API's routes. api/openapi.json describes the same routes, and a test checks
 * that the two agree. */
#pragma once

#include "web/api/api_call.h"

/* A token has separate workers for each class of call, so that one class does not wait behind another. */
enum call_class {
    CALLS_GENERAL,
    CALLS_INDEX, /* This class has one worker, which holds the index of jobs. */
    /* This class has one worker, so that two requests with the same idempotency key cannot overtake each
     * other. */
    CALLS_SUBMIT,
    CALLS_EVENTS,
};

enum content {
    CONTENT_JSON,
    CONTENT_LOG,
    CONTENT_METRICS,
    CONTENT_STREAM,
};

struct route {
    const char *method, *path; /* The path may have one mark, such as "{job}". */
    api_handler *handle;
    const char *parameters; /* The parameters that the query may have, separated by commas. */
    enum call_class call_class;
    enum content content;
};

extern const struct route routes[];
extern const size_t route_count;

/* Whether `path` matches the route. If it does, *subject is set to the text that stood for the
 * mark, or to NULL. */
bool route_has_path(const struct route *route, const char *path, struct arena *arena, const char **subject);
