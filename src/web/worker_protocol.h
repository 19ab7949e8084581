/* call.h: what the HTTP process and a worker say to each other. Both are forks of one program.
 *
 * The HTTP process sends a token. The worker answers STATUS_READY once it has become the token's user, and
 * then each call gets one answer. */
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
    uint32_t route;          /* Its place in the table. */
    const char *job, *query; /* As the address has them. */
    const char *idempotency_key;
    struct bytes body;
};

void call_encode(const struct call *call, struct buffer *out);
/* Blocks. The call borrows from `room`, and has "" for what was absent. False at the end of the stream. */
bool call_read(int fd, struct buffer *storage, struct call *call);
bool call_read_exactly(int fd, void *data, size_t size);

/* The body follows. Only numbers reach HTTP's headers, so no user's text can. */
struct answer {
    uint32_t status, size;
    uint64_t cursor; /* Where to go on from, in events or a log. */
    uint64_t total;  /* A log's size. */
};

/* Appends an error's body: {"error": {"code": ..., "message": ...}}. */
void failure_write(const char *code, const char *message, struct buffer *out);
/* The same for one of rota's errors. Gives the status that goes with it. */
enum http_status failure_from_error(const struct error *err, struct buffer *out);
