#include "sim/trace_file.h"

#include "base/size.h"
#include "os/text_file.h"
#include "sim/sacct.h"
#include "sim/swf.h"

#include <string.h>
#include <zlib.h>

#define MAX_BYTES (2 * GIB)
#define CHUNK_BYTES (64 * KIB)

/* zlib passes a file that is not gzipped through unchanged. */
static bool read_unpacked(const char *path, struct buffer *out, struct error *err)
{
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return error_errno(err, "cannot read %s", path);
    for (int size;
         out->size <= MAX_BYTES && (size = gzread(file, buffer_reserve(out, CHUNK_BYTES), CHUNK_BYTES)) > 0;)
        buffer_resize(out, out->size + (size_t)size);
    buffer_resize(out, out->size);
    int code;
    gzerror(file, &code);
    if (code == Z_ERRNO)
        error_fill_errno(err, "cannot read %s", path);
    else if (code != Z_OK)
        error_fill(err, ERR_INVALID, "cannot unpack %s, which is damaged or cut short; copy it again", path);
    gzclose(file);
    return code == Z_OK && (out->size <= MAX_BYTES ||
                            error_set(err, ERR_TOO_LARGE, "%s holds more than %s; replay a shorter period",
                                      path, size_text(MAX_BYTES).text));
}

static bool read_text(const char *path, struct buffer *text, struct error *err)
{
    AUTO_BUFFER struct buffer raw = { 0 };
    if (!read_unpacked(path, &raw, err) || !text_decode(&raw, path, err))
        return false;
    if (strlen(buffer_text(&raw)) < raw.size)
        return error_set(err, ERR_SYNTAX, "%s is neither text nor gzipped text; unpack it first", path);
    text_append_lines(text, buffer_bytes(&raw), true);
    return text->size || error_set(err, ERR_INVALID, "%s is empty; check the command that wrote it", path);
}

bool trace_file_read(struct workload *workload, const char *path, const struct config *config,
                     struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };
    if (!read_text(path, &text, err))
        return false;
    return sacct_recognises(buffer_text(&text)) ? sacct_read(workload, path, buffer_text(&text), config, err)
                                                : swf_read(workload, path, buffer_text(&text), err);
}
