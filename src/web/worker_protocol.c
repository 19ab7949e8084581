#include "web/worker_protocol.h"

#include "base/text.h"
#include "web/settings.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Three strings follow this header, each with its NUL, and then the body follows. */
struct call_header {
    uint32_t route, text_size, body_size;
};

void call_encode(const struct call *call, struct buffer *out)
{
    const char *texts[] = { text_or(call->subject, ""), text_or(call->query, ""),
                            text_or(call->idempotency_key, "") };
    struct call_header header = { call->route, 0, (uint32_t)call->body.size };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        header.text_size += (uint32_t)strlen(texts[i]) + 1;
    buffer_append(out, &header, sizeof header);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buffer_append(out, texts[i], strlen(texts[i]) + 1);
    if (call->body.size)
        buffer_append(out, call->body.data, call->body.size);
}

bool call_read_exactly(int fd, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = read(fd, (char *)data + done, size - done);
        if (count <= 0 && (!count || errno != EINTR))
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

bool call_read(int fd, struct buffer *storage, struct call *call)
{
    struct call_header header;
    if (!call_read_exactly(fd, &header, sizeof header) || header.text_size > 4 * WEB_MAX_HEADER_BYTES ||
        header.body_size > WEB_MAX_BODY_BYTES)
        return false;
    size_t size = header.text_size + header.body_size;
    if (!call_read_exactly(fd, buffer_reserve(storage, size), size))
        return false;
    buffer_resize(storage, size);
    *call = (struct call){ header.route, .body = { storage->data + header.text_size, header.body_size } };
    const char *at = storage->data, **texts[] = { &call->subject, &call->query, &call->idempotency_key };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (at >= call->body.data)
            return false;
        *texts[i] = at;
        at += strlen(at) + 1;
    }
    return true;
}
