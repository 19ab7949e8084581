#include "wire/request_traits.h"

#include "wire/requests.h"

static bool always(const void *body)
{
    (void)body;
    return true;
}

static bool lists_many_jobs(const void *body)
{
    const struct job_query *query = body;
    return !query->filter.jobs.count || query->cursor.major || query->cursor.minor;
}

static bool may_start_jobs(const void *body)
{
    enum job_verb verb = ((const struct job_command *)body)->verb;
    return verb == VERB_UPDATE || verb == VERB_RELEASE || verb == VERB_REQUEUE || verb == VERB_REQUEUE_HOLD;
}

const struct request_traits *request_traits_of(enum message_kind kind)
{
    static const struct request_traits no_row;
    /* A switch keeps the table small, and so spares every command's start-up from loading it. */
    switch ((uint32_t)kind) {
#define REQUEST(kind, handler, ...)                               \
    case kind: {                                                  \
        static const struct request_traits row = { __VA_ARGS__ }; \
        return &row;                                              \
    }
#include "wire/requests.def"
#undef REQUEST
    default:
        return &no_row;
    }
}
