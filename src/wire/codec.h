/* codec.h: records to and from protobuf. A record's fields pair with its message's, in order. */
#pragma once

#include "base/error.h"
#include "base/record.h"

struct ProtobufCMessageDescriptor;

struct codec {
    const struct record_type *type;
    const struct ProtobufCMessageDescriptor *descriptor;
};

/* For what is stored, or carried inside another message. */
extern const struct codec job_codec, array_codec, node_codec, partition_command_codec, job_context_codec,
    job_step_codec, usage_series_codec, event_list_codec, step_ticket_codec;

void codec_encode(const struct codec *codec, const void *record, struct buffer *out);
/* The record, and all that it points to, is in the arena. NULL if the bytes are malformed.
 * Fields from a newer release are skipped, and set *has_unknown unless that is NULL. */
void *codec_decode(const struct codec *codec, struct bytes encoded, struct arena *arena, bool *has_unknown);
