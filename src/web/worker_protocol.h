/* worker_protocol.h: the messages between the HTTP process and a worker. Both processes are forks of one
 * program.
 *
 * The HTTP process first sends a token. The worker answers STATUS_READY once it has become the token's
 * user. After that, each call gets one answer. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdint.h>

enum http_status {
    STATUS_READY = 100,
    STATUS_OK = 200,
    STATUS_CREATED = 201,
    STATUS_BAD_REQUEST = 400,
    STATUS_UNAUTHORIZED = 401,
    STATUS_FORBIDDEN = 403,
    STATUS_NOT_FOUND = 404,
    STATUS_WRONG_METHOD = 405,
    STATUS_CONFLICT = 409,
    STATUS_TOO_LARGE = 413,
    STATUS_UNPROCESSABLE = 422,
    STATUS_TOO_MANY = 429,
    STATUS_INTERNAL_ERROR = 500,
    STATUS_UNAVAILABLE = 503,
    STATUS_TIMEOUT = 504,
};

struct call {
    uint32_t route; /* The index into `routes`. */
    /* The subject is the job or the node in the path. It and the query are still percent-encoded. */
    const char *subject, *query;
    const char *idempotency_key;
    struct bytes body;
};

void call_encode(const struct call *call, struct buffer *out);
/* Reads one call, and blocks meanwhile. The call borrows from `storage`, and has "" for each absent
 * string. Returns false at the end of the stream. */
bool call_read(int fd, struct buffer *storage, struct call *call);
bool call_read_exactly(int fd, void *data, size_t size);

/* The header of an answer, which the body follows. Only these numbers reach the HTTP headers, so no user's
 * text can. */
struct answer {
    uint32_t status, size;
    uint64_t cursor; /* Where the next read of events or of a log should start. */
    uint64_t total;  /* The size of a log. */
};

/* Appends the body of an error: {"error": {"code": ..., "message": ...}}. */
void failure_write(const char *code, const char *message, struct buffer *out);
/* Like failure_write, for one of rota's errors. Returns the status that goes with the error. */
enum http_status failure_from_error(const struct error *err, struct buffer *out);
