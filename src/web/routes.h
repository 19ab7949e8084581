/* routes.h: the operations of REST. api/openapi.json describes them, and a test holds it against these. */
#pragma once

#include "web/api/api_call.h"

/* A token has workers of its own for each lane, so that one kind of call does not wait behind another. */
enum call_class {
    CALLS_GENERAL,
    CALLS_INDEX,  /* One worker, which holds the index of jobs. */
    CALLS_SUBMIT, /* One worker, so that two sendings of one idempotency key cannot overtake each other. */
    CALLS_EVENTS,
};

enum content {
    CONTENT_JSON,
    CONTENT_LOG,
    CONTENT_METRICS,
    CONTENT_STREAM,
};

struct route {
    const char *method, *path; /* The path may have one "{job}". */
    api_handler *handle;
    const char *parameters; /* Those that its query may have, with commas. */
    enum call_class call_class;
    enum content content;
};

extern const struct route routes[];
extern const size_t route_count;

/* Whether the path is this route's. If so, *job is what stood for "{job}", or NULL. */
bool route_has_path(const struct route *route, const char *path, struct arena *arena, const char **job);
