/* Turns rota's errors into the API's statuses and error codes. A code never changes its meaning. */
#include "client/json_build.h"
#include "client/json_print.h"
#include "web/worker_protocol.h"

static const struct {
    enum error_code error;
    enum http_status status;
    const char *code;
} kinds[] = {
    { ERR_SYNTAX, STATUS_BAD_REQUEST, "invalid" },
    { ERR_INVALID, STATUS_BAD_REQUEST, "invalid" },
    { ERR_UNSUPPORTED, STATUS_BAD_REQUEST, "unsupported" },
    { ERR_TOO_LARGE, STATUS_TOO_LARGE, "too_large" },
    { ERR_PERMISSION, STATUS_FORBIDDEN, "forbidden" },
    { ERR_ACCESS, STATUS_FORBIDDEN, "forbidden" },
    { ERR_RESERVATION_ACCESS, STATUS_FORBIDDEN, "forbidden" },
    { ERR_NO_JOB, STATUS_NOT_FOUND, "no_job" },
    { ERR_JOB_ENDED, STATUS_CONFLICT, "wrong_state" },
    { ERR_JOB_NOT_PENDING, STATUS_CONFLICT, "wrong_state" },
    { ERR_JOB_NOT_RUNNING, STATUS_CONFLICT, "wrong_state" },
    { ERR_JOB_NOT_SUSPENDED, STATUS_CONFLICT, "wrong_state" },
    { ERR_JOB_PENDING, STATUS_CONFLICT, "wrong_state" },
    { ERR_DISABLED, STATUS_CONFLICT, "wrong_state" },
    { ERR_NODE_STATE, STATUS_CONFLICT, "node_unavailable" },
    { ERR_TOO_MANY_JOBS, STATUS_TOO_MANY, "busy" },
    { ERR_BUSY, STATUS_TOO_MANY, "busy" },
    { ERR_TRY_LATER, STATUS_TOO_MANY, "busy" },
    { ERR_UNCONFIRMED, STATUS_UNAVAILABLE, "store_trouble" },
    { ERR_NO_CLUSTER, STATUS_UNAVAILABLE, "controller_away" },
    { ERR_DISCONNECTED, STATUS_UNAVAILABLE, "controller_away" },
    { ERR_STORE, STATUS_UNAVAILABLE, "store_trouble" },
    { ERR_TIMEOUT, STATUS_TIMEOUT, "timeout" },
    { ERR_SYSTEM, STATUS_INTERNAL_ERROR, "system" },
    { ERR_PROTOCOL, STATUS_INTERNAL_ERROR, "system" },
};

void failure_write(const char *code, const char *message, struct buffer *out)
{
    json_t *whole = json_object(), *error = json_add_object(whole, "error");
    json_set_text(error, "code", code);
    json_set_text(error, "message", message);
    json_append(out, whole, JSON_LAYOUT_COMPACT);
    buffer_add(out, "\n");
}

enum http_status failure_from_error(const struct error *err, struct buffer *out)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (kinds[i].error == err->code) {
            failure_write(kinds[i].code, err->text, out);
            return kinds[i].status;
        }
    }
    failure_write("refused", err->text, out);
    return STATUS_UNPROCESSABLE;
}
