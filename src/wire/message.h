/* message.h: the kinds of message, and the frames in which messages travel.
 *
 * A frame starts with the size of its body and then its kind, each as four big-endian bytes. The body
 * follows. */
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
    void *body; /* The record whose type message_codec gives. It is NULL for a kind from a newer release. */
    bool has_unknown; /* The message had fields from a newer release. */
    /* The body's bytes as they arrived, for passing the message on unchanged. They are valid until the next
     * message is read. */
    struct bytes encoded;
};

/* Returns NULL for a kind that this release does not know. */
const struct codec *message_codec(enum message_kind kind);
/* Appends a frame. `body` may be NULL for a kind that has no fields. */
void message_encode(enum message_kind kind, const void *body, struct buffer *out);
/* Appends a frame around a body that is already encoded. */
void message_wrap(enum message_kind kind, struct bytes encoded, struct buffer *out);
void message_encode_refusal(const struct error *err, struct buffer *out);
/* Reads FRAME_HEADER_BYTES from `bytes`. Returns false if the body would be larger than
 * LIMIT_MESSAGE_BYTES. */
bool message_read_header(const void *bytes, struct frame_header *header, struct error *err);
bool message_decode(enum message_kind kind, struct bytes encoded, struct arena *arena,
                    struct message *message, struct error *err);
/* The message's kind must be one that this release knows. */
struct message message_copy(struct arena *arena, const struct message *message);
/* Whether the message is of the expected kind. If the message is a refusal, `err` gets the refusal's code and
 * text. */
bool message_expect(const struct message *message, enum message_kind expected, struct error *err);
