#include "wire/message.h"

#include "model/limits.h"
#include "wire/agent_messages.h"
#include "wire/requests.h"
#include "wire/shepherd_messages.h"

#include "agent.pb-c.h"
#include "requests.pb-c.h"
#include "shepherd.pb-c.h"

#include <arpa/inet.h>
#include <string.h>

#define BODY(tag)                             \
    {                                         \
        &tag##_type, &pb__##tag##__descriptor \
    }

static const struct codec codecs[MSG_KIND_LIMIT] = {
    [MSG_REFUSAL] = BODY(refusal),
    [MSG_DONE] = BODY(nothing),

    [MSG_SUBMIT] = BODY(submit_request),
    [MSG_WAIT] = BODY(wait_request),
    [MSG_LIST_JOBS] = BODY(job_query),
    [MSG_JOB_ORDER] = BODY(job_order),
    [MSG_GET_PAYLOAD] = BODY(payload_request),
    [MSG_LIST_CLUSTER] = BODY(cluster_query),
    [MSG_NODE_ORDER] = BODY(node_order),
    [MSG_PARTITION_ORDER] = BODY(partition_order),
    [MSG_GET_STATUS] = BODY(nothing),
    [MSG_RECONFIGURE] = BODY(reconfigure_request),
    [MSG_SHUTDOWN] = BODY(shutdown_request),

    [MSG_SUBMITTED] = BODY(submit_reply),
    [MSG_ENDED] = BODY(wait_reply),
    [MSG_JOB_PAGE] = BODY(job_page),
    [MSG_JOB_ORDER_RESULT] = BODY(job_order_result),
    [MSG_PAYLOAD] = BODY(payload_reply),
    [MSG_CLUSTER_PAGE] = BODY(cluster_page),
    [MSG_STATUS] = BODY(status_reply),

    [MSG_HELLO] = BODY(agent_hello),
    [MSG_RUN_EXIT] = BODY(run_exit),

    [MSG_WELCOME] = BODY(agent_welcome),
    [MSG_LAUNCH] = BODY(launch),
    [MSG_RUN_WISH] = BODY(run_wish),
    [MSG_RUN_SIGNAL] = BODY(run_signal),
    [MSG_EXIT_ACK] = BODY(run_id),
    [MSG_QUIT] = BODY(nothing),

    [MSG_RUN_ASSIGNMENT] = BODY(run_assignment),
    [MSG_RUN_PROGRESS] = BODY(run_progress),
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
