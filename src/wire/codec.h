/* codec.h: converting records to and from protobuf. A record's fields are numbered from 1, in the order of
 * its table, and lists of numbers are packed. */
#pragma once

#include "base/error.h"
#include "base/record.h"

struct codec {
    const struct record_type *type;
};

/* These codecs are for records that are stored, or that are carried inside another message. */
extern const struct codec job_codec, array_codec, node_codec, partition_command_codec, job_context_codec,
    job_step_codec, usage_series_codec, event_list_codec, step_ticket_codec;

void codec_encode(const struct codec *codec, const void *record, struct buffer *out);
/* Returns the record, or NULL if the bytes are malformed. The record and all that it points to are in the
 * arena. Fields from a newer release are skipped. *has_unknown says whether there were any, unless
 * `has_unknown` is NULL. */
void *codec_decode(const struct codec *codec, struct bytes encoded, struct arena *arena, bool *has_unknown);
/* Returns the encoding without the values of field 1 that it starts with. If that field is a long vector, the
 * rest of the record can then be decoded cheaply. */
struct bytes codec_skip_first_field(struct bytes encoded);
