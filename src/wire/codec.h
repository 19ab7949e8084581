/* codec.h: converting records to and from protobuf. A record's fields are paired with its protobuf message's
 * fields by position. */
#pragma once

#include "base/error.h"
#include "base/record.h"

struct ProtobufCMessageDescriptor;

struct codec {
    const struct record_type *type;
    const struct ProtobufCMessageDescriptor *descriptor;
};

/* These codecs are for records that are stored, or that are carried inside another message. */
extern const struct codec job_codec, array_codec, node_codec, partition_command_codec, job_context_codec,
    job_step_codec, usage_series_codec, event_list_codec, step_ticket_codec;

void codec_encode(const struct codec *codec, const void *record, struct buffer *out);
/* Returns the record, or NULL if the bytes are malformed. The record and all that it points to are in the
 * arena. Fields from a newer release are skipped. *has_unknown says whether there were any, unless
 * `has_unknown` is NULL. */
void *codec_decode(const struct codec *codec, struct bytes encoded, struct arena *arena, bool *has_unknown);
