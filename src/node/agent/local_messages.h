/* local_messages.h: messages that an agent makes up for its runs, which hear them as they hear the
 * controller's. */
#pragma once

#include "node/agent/runs.h"

static inline void local_message_send(struct runs *runs, enum message_kind kind, void *body)
{
    AUTO_BUFFER struct buffer encoded = { 0 };
    codec_encode(message_codec(kind), body, &encoded);
    runs_handle(runs, &(struct message){ .kind = kind, .body = body, .encoded = buffer_bytes(&encoded) });
}
