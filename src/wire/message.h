/* message.h: the kinds of message, and their framing.
 *
 * A frame is the size of its body and its kind, four bytes each with the highest first, then the body. */
#pragma once

#include "wire/codec.h"

/* A number never changes its meaning. Any request can be answered with MSG_REFUSAL. */
enum message_kind {
    MSG_REFUSAL = 1,
    MSG_DONE = 2,

    /* A command's requests, and what answers them. */
    MSG_SUBMIT = 10,          /* MSG_SUBMITTED */
    MSG_WAIT = 11,            /* MSG_ENDED */
    MSG_LIST_JOBS = 12,       /* MSG_JOB_PAGE */
    MSG_JOB_ORDER = 13,       /* MSG_JOB_ORDER_RESULT */
    MSG_GET_PAYLOAD = 14,     /* MSG_PAYLOAD */
    MSG_LIST_CLUSTER = 15,    /* MSG_CLUSTER_PAGE */
    MSG_NODE_ORDER = 16,      /* MSG_DONE */
    MSG_PARTITION_ORDER = 17, /* MSG_DONE */
    MSG_GET_STATUS = 18,      /* MSG_STATUS */
    MSG_RECONFIGURE = 19,     /* MSG_STATUS */
    MSG_SHUTDOWN = 20,        /* MSG_DONE */

    MSG_SUBMITTED = 50,
    MSG_ENDED = 51,
    MSG_JOB_PAGE = 52,
    MSG_JOB_ORDER_RESULT = 53,
    MSG_PAYLOAD = 54,
    MSG_CLUSTER_PAGE = 55,
    MSG_STATUS = 56,

    /* From an agent. */
    MSG_HELLO = 80, /* MSG_WELCOME */
    MSG_RUN_EXIT = 81,

    /* To an agent. */
    MSG_WELCOME = 100,
    MSG_LAUNCH = 101,
    MSG_RUN_WISH = 102,
    MSG_RUN_SIGNAL = 103,
    MSG_EXIT_ACK = 104, /* The exit is on the controller's disk, so the agent may forget the attempt. */
    MSG_QUIT = 105,     /* The cluster is going down. */

    /* Between an agent and a shepherd, which is also passed the first four of those above. */
    MSG_RUN_ASSIGNMENT = 120,
    MSG_RUN_PROGRESS = 121,

    MSG_KIND_LIMIT
};

#define FRAME_HEADER_BYTES 8

struct frame_header {
    uint32_t body_size;
    enum message_kind kind;
};

struct message {
    enum message_kind kind;
    void *body;           /* The record that message_codec names. NULL for a kind from a newer release. */
    bool has_unknown;     /* It had fields from a newer release. */
    struct bytes encoded; /* The body as it came, to pass on whole. Valid until the next one is read. */
};

/* NULL for a kind that this release does not know. */
const struct codec *message_codec(enum message_kind kind);
/* Appends a frame. `body` may be NULL for a kind that has no fields. */
void message_encode(enum message_kind kind, const void *body, struct buffer *out);
/* Appends a frame around a body that is already encoded. */
void message_wrap(enum message_kind kind, struct bytes encoded, struct buffer *out);
void message_encode_refusal(const struct error *err, struct buffer *out);
/* Reads FRAME_HEADER_BYTES. False if the body would be over the limit. */
bool message_read_header(const void *bytes, struct frame_header *header, struct error *err);
bool message_decode(enum message_kind kind, struct bytes encoded, struct arena *arena,
                    struct message *message, struct error *err);
/* Whether the message is of the expected kind. If it is a refusal, that becomes the error. */
bool message_expect(const struct message *message, enum message_kind expected, struct error *err);
