/* local_messages.h: lets the agent send its runs a message of its own, which the runs handle as if it came
 * from the controller. */
#pragma once

#include "node/agent/runs.h"

static inline void local_message_send(struct runs *runs, enum message_kind kind, void *body)
{
    AUTO_BUFFER struct buffer encoded = { 0 };
    codec_encode(message_codec(kind), body, &encoded);
    runs_handle(runs, &(struct message){ .kind = kind, .body = body, .encoded = buffer_bytes(&encoded) });
}
