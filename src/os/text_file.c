#include "os/text_file.h"

#include "os/files.h"

#include <iconv.h>
#include <stdint.h>
#include <string.h>

static bool skip_prefix(struct bytes *text, const char *prefix, size_t size)
{
    if (text->size < size || memcmp(text->data, prefix, size) != 0)
        return false;
    *text = (struct bytes){ text->data + size, text->size - size };
    return true;
}

#define SKIP(text, literal) skip_prefix(text, literal, sizeof(literal) - 1)

static const char *wide_encoding(struct bytes text)
{
    if (SKIP(&text, "\xff\xfe\0\0") || SKIP(&text, "\0\0\xfe\xff"))
        return "UTF-32";
    return SKIP(&text, "\xff\xfe") || SKIP(&text, "\xfe\xff") ? "UTF-16" : NULL;
}

bool text_decode(struct buffer *text, const char *name, struct error *err)
{
    const char *encoding = wide_encoding(buffer_bytes(text));
    if (!encoding)
        return true;
    AUTO_BUFFER struct buffer wide = *text;
    *text = (struct buffer){ 0 };
    size_t left = wide.size, room = 2 * wide.size;
    char *from = wide.data, *to = buffer_reserve(text, room);
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter != -1) {
        iconv(converter, &from, &left, &to, &room);
        iconv_close(converter);
    }
    buffer_resize(text, (size_t)(to - text->data));
    return !left || error_set(err, ERR_INVALID, "cannot read %s as %s; save it as UTF-8", name, encoding);
}

/* Returns the length of the line end at the start of `text`, or 0. A file that was converted for Windows
 * twice has two carriage returns before each newline. */
static size_t line_end_size(struct bytes text, bool lone_returns_end_lines)
{
    size_t size = text.size;
    if (SKIP(&text, "\n") || SKIP(&text, "\r\n") || SKIP(&text, "\r\r\n"))
        return size - text.size;
    return SKIP(&text, "\r") && (lone_returns_end_lines || !text.size);
}

void text_append_lines(struct buffer *out, struct bytes text, bool lone_returns_end_lines)
{
    while (text.size) {
        if (SKIP(&text, "\xef\xbb\xbf"))
            continue;
        size_t length = 0, end = 0;
        for (; length < text.size; length++) {
            struct bytes rest = { text.data + length, text.size - length };
            if (*rest.data <= '\r' && (end = line_end_size(rest, lone_returns_end_lines)))
                break;
        }
        buffer_append(out, text.data, length);
        buffer_add(out, "\n");
        text = (struct bytes){ text.data + length + end, text.size - length - end };
    }
}

static bool append_plain(struct buffer *out, struct buffer *raw, const char *name, struct error *err)
{
    if (!text_decode(raw, name, err))
        return false;
    if (strlen(buffer_text(raw)) != raw->size)
        return error_set(err, ERR_INVALID, "%s is not plain text, as it has NUL bytes; save it as UTF-8 text",
                         name);
    buffer_reserve(out, raw->size + 1);
    text_append_lines(out, buffer_bytes(raw), true);
    return true;
}

bool text_file_read(const char *path, size_t max_bytes, struct buffer *out, struct error *err)
{
    AUTO_BUFFER struct buffer raw = { 0 };
    return file_read(path, max_bytes, &raw, err) && append_plain(out, &raw, path, err);
}

bool text_fd_read(int fd, const char *name, size_t max_bytes, struct buffer *out, struct error *err)
{
    AUTO_BUFFER struct buffer raw = { 0 };
    return fd_read_all(fd, name, max_bytes, &raw, err) && append_plain(out, &raw, name, err);
}
