#include "cli/common/script.h"

#include "base/text.h"
#include "model/limits.h"
#include "os/files.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool is_binary(unsigned char byte)
{
    return byte < '\a' || (byte > '\r' && byte < ' ' && byte != '\033');
}

/* A script has a binary payload only if it contains a NUL. The payload starts on the first line that has a
 * byte which text never has. */
static size_t size_before_payload(struct bytes raw)
{
    if (!memchr(raw.data, '\0', raw.size))
        return raw.size;
    size_t line_start = 0;
    for (size_t i = 0; !is_binary((unsigned char)raw.data[i]); i++) {
        if (raw.data[i] == '\n')
            line_start = i + 1;
    }
    return line_start;
}

struct bytes script_normalize(struct arena *arena, struct bytes raw)
{
    size_t mark_size = strlen(BYTE_ORDER_MARK);
    if (raw.size >= mark_size && memcmp(raw.data, BYTE_ORDER_MARK, mark_size) == 0)
        raw = (struct bytes){ raw.data + mark_size, raw.size - mark_size };
    if (!raw.size)
        return (struct bytes){ "", 0 };

    const char *first_end = memchr(raw.data, '\n', raw.size);
    bool from_windows = first_end && first_end > raw.data && first_end[-1] == '\r';
    size_t text_size = size_before_payload(raw), size = 0;
    char *mended = arena_alloc(arena, raw.size + sizeof "\n");
    for (size_t i = 0; i < raw.size; i++) {
        bool ends_line = i < text_size && (i + 1 == text_size || raw.data[i + 1] == '\n');
        if (!(from_windows && ends_line && raw.data[i] == '\r'))
            mended[size++] = raw.data[i];
    }
    if (text_size == raw.size && mended[size - 1] != '\n')
        mended[size++] = '\n';
    return (struct bytes){ mended, size };
}

bool script_read(struct arena *arena, int fd, const char *name, struct script *script, struct error *err)
{
    AUTO_BUFFER struct buffer raw = { 0 };
    if (!fd_read_all(fd, name, LIMIT_SCRIPT_BYTES, &raw, err)) {
        if (err->code == ERR_TOO_LARGE)
            error_fill(err, ERR_TOO_LARGE,
                       "%s is longer than a script may be (%s); keep data in a file of its own", name,
                       size_text(LIMIT_SCRIPT_BYTES).text);
        return false;
    }
    if (text_after(buffer_text(&raw), "\xff\xfe") || text_after(buffer_text(&raw), "\xfe\xff"))
        return error_set(err, ERR_INVALID, "%s is in UTF-16, which no shell reads; save it as UTF-8", name);
    /* If lines ended in carriage returns alone, the whole script would be one comment, and the job would
     * succeed without doing anything. */
    const char *first_end = strpbrk(buffer_text(&raw), "\r\n");
    if (first_end && *raw.data == '#' && *first_end == '\r' && first_end[strspn(first_end, "\r")] &&
        !strchr(first_end, '\n'))
        return error_set(err, ERR_INVALID,
                         "the lines of %s end in carriage returns alone, which no shell reads; save it with "
                         "Unix line ends",
                         name);
    *script = (struct script){ name, script_normalize(arena, buffer_bytes(&raw)) };
    return true;
}
