/* This target fuzzes the decoding of messages. */
#include "fuzz.h"
#include "wire/message.h"

#include <string.h>

static struct buffer fingerprint(const struct message *message)
{
    struct buffer print = { 0 };
    record_fingerprint(message_codec(message->kind)->type, message->body, &print);
    return print;
}

/* The first two bytes choose the kind, so that the fuzzer spends no time on guessing a header. */
FUZZ(frames, "\x01\x02\x08\x01", "\x99\x01\x08\x01\x2a\x02\x01\x02\x3a\x01x",
     "\x0a\x02\x0a\x04\x0a\x02\x08\x01")
{
    if (size >= FRAME_HEADER_BYTES)
        message_read_header(text, &(struct frame_header){ 0 }, err);
    if (size < 2)
        return;
    enum message_kind kind = ((uint8_t)text[0] | (uint8_t)text[1] << 8) % MSG_KIND_LIMIT;
    struct message message, again;
    if (!message_decode(kind, (struct bytes){ text + 2, size - 2 }, arena, &message, err) || !message.body)
        return;

    AUTO_BUFFER struct buffer frame = { 0 };
    message_encode(kind, message.body, &frame);
    struct bytes body = { frame.data + FRAME_HEADER_BYTES, frame.size - FRAME_HEADER_BYTES };
    assert(message_decode(kind, body, arena, &again, err));
    AUTO_BUFFER struct buffer before = fingerprint(&message), after = fingerprint(&again);
    assert(before.size == after.size && memcmp(buffer_text(&before), buffer_text(&after), after.size) == 0);
}
