#include "node/agent/kept_script.h"

#include <string.h>

static struct buffer kept_hash, kept_script;

static void replace(struct buffer *kept, struct bytes bytes)
{
    buffer_free(kept);
    buffer_append(kept, bytes.data, bytes.size);
}

static bool are_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

bool kept_script_complete(struct message *launch, struct buffer *encoded)
{
    struct launch *body = launch->body;
    const struct job_spec *spec = body->job.spec;
    if (!spec || body->alloc || spec->kind != JOB_BATCH || !spec->script_hash.size)
        return true;
    struct bytes hash = spec->script_hash;
    bool is_kept = are_equal(buffer_bytes(&kept_hash), hash);
    if (!are_equal(body->script, hash)) {
        if (body->script.size && !is_kept) {
            replace(&kept_hash, hash);
            replace(&kept_script, body->script);
        }
        return true;
    }
    if (!is_kept)
        return false;
    body->script = buffer_bytes(&kept_script);
    codec_encode(message_codec(MSG_LAUNCH), body, encoded);
    launch->encoded = buffer_bytes(encoded);
    return true;
}
