#include "wire/message.h"

#include "model/limits.h"
#include "wire/requests.h"

#include <arpa/inet.h>
#include <string.h>

#define MESSAGE(kind, number, body) extern const struct record_type body##_type;
#include "wire/kinds.def"
#undef MESSAGE

static const struct codec codecs[MSG_KIND_LIMIT] = {
#define MESSAGE(kind, number, body) [kind] = { &body##_type },
#include "wire/kinds.def"
#undef MESSAGE
};

const struct codec *message_codec(enum message_kind kind)
{
    return kind < MSG_KIND_LIMIT && codecs[kind].type ? &codecs[kind] : NULL;
}

static void write_header(char *at, enum message_kind kind, size_t body_size)
{
    uint32_t words[] = { htonl((uint32_t)body_size), htonl(kind) };
    memcpy(at, words, FRAME_HEADER_BYTES);
}

void message_encode(enum message_kind kind, const void *body, struct buffer *out)
{
    size_t start = out->size;
    buffer_repeat(out, 0, FRAME_HEADER_BYTES);
    codec_encode(&codecs[kind], body, out);
    write_header(out->data + start, kind, out->size - start - FRAME_HEADER_BYTES);
}

void message_wrap(enum message_kind kind, struct bytes encoded, struct buffer *out)
{
    char header[FRAME_HEADER_BYTES];
    write_header(header, kind, encoded.size);
    buffer_append(out, header, sizeof header);
    buffer_append(out, encoded.data, encoded.size);
}

void message_encode_refusal(const struct error *err, struct buffer *out)
{
    message_encode(MSG_REFUSAL, &(struct refusal){ err->code, err->text }, out);
}

bool message_read_header(const void *bytes, struct frame_header *header, struct error *err)
{
    uint32_t words[2];
    memcpy(words, bytes, FRAME_HEADER_BYTES);
    *header = (struct frame_header){ ntohl(words[0]), (enum message_kind)ntohl(words[1]) };
    return header->body_size <= LIMIT_MESSAGE_BYTES ||
           error_set(err, ERR_TOO_LARGE, "a message of %u bytes is over the limit of %s; send less at once",
                     header->body_size, size_text(LIMIT_MESSAGE_BYTES).text);
}

bool message_decode(enum message_kind kind, struct bytes encoded, struct arena *arena,
                    struct message *message, struct error *err)
{
    *message = (struct message){ .kind = kind, .encoded = encoded };
    const struct codec *codec = message_codec(kind);
    if (!codec)
        return true;
    message->body = codec_decode(codec, encoded, arena, &message->has_unknown);
    return message->body || error_set(err, ERR_PROTOCOL, "a malformed %s message arrived", codec->type->name);
}

struct message message_copy(struct arena *arena, const struct message *message)
{
    struct message copy = *message;
    copy.body = record_copy(arena, message_codec(message->kind)->type, message->body);
    copy.encoded.data = arena_copy(arena, message->encoded.data, message->encoded.size);
    return copy;
}

bool message_expect(const struct message *message, enum message_kind expected, struct error *err)
{
    if (message->kind == expected)
        return true;
    if (message->kind != MSG_REFUSAL)
        return error_set(err, ERR_PROTOCOL,
                         "a message of kind %u came in place of kind %u; use the same release of "
                         "rota on both sides",
                         message->kind, expected);
    const struct refusal *refusal = message->body;
    return error_set(err, refusal->code, "%s", text_or(refusal->text, "refused"));
}
