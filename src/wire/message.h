/* message.h: the kinds of message, and their framing.
 *
 * A frame is the size of its body and its kind, four bytes each with the highest first, then the body. */
#pragma once

#include "wire/codec.h"

/* Each row of kinds.def gives a kind, a number that never changes its meaning, and the record of its body. */
enum message_kind {
#define MESSAGE(kind, number, body) kind = (number),
#include "wire/kinds.def"
#undef MESSAGE
    MSG_KIND_LIMIT = 512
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
/* Its kind must be one that this release knows. */
struct message message_copy(struct arena *arena, const struct message *message);
/* Whether the message is of the expected kind. If it is a refusal, that becomes the error. */
bool message_expect(const struct message *message, enum message_kind expected, struct error *err);
