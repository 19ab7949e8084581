#include "wire/log_errors.h"

#include "base/size.h"
#include "wire/log_file.h"

/* A failed set-up is at the beginning, and the end must hold the tracebacks of many ranks. */
#define HEAD_BYTES (64 * KIB)
#define TAIL_BYTES (1 * MIB)

/* Appends up to `size` bytes from the offset, and moves the offset past them. */
static bool append_range(struct log_piece *piece, uint64_t *offset, uint64_t size, struct buffer *text)
{
    for (uint64_t end = *offset + size; *offset < end;) {
        AUTO_ARENA struct arena arena = { 0 };
        struct log_request request = { .offset = (int64_t)*offset, .max_bytes = (uint32_t)(end - *offset) };
        if (!log_file_read(&request, &arena, piece, &(struct error){ 0 }) || !piece->exists)
            return false;
        /* A file that has become shorter than the offset no longer holds these errors. */
        if (piece->offset != *offset || !piece->data.size)
            break;
        buffer_append(text, piece->data.data, piece->data.size);
        *offset += piece->data.size;
        end = MIN(end, piece->file_size);
    }
    return true;
}

bool log_errors_read(const char *path, uint64_t start, struct error_search search, struct arena *arena,
                     struct output_errors *errors)
{
    AUTO_BUFFER struct buffer text = { 0 };
    struct log_piece piece = { "its node", path };
    uint64_t offset = MIN(start, INT64_MAX - HEAD_BYTES);
    if (!append_range(&piece, &offset, HEAD_BYTES, &text))
        return false;
    if (piece.file_size > offset + TAIL_BYTES) {
        offset = piece.file_size - TAIL_BYTES;
        buffer_add(&text, "\n");
    }
    if (offset < piece.file_size && !append_range(&piece, &offset, TAIL_BYTES, &text))
        return false;
    AUTO_ARENA struct arena scratch = { 0 };
    struct output_errors found = output_errors_find(&scratch, buffer_bytes(&text), search);
    *errors = *(struct output_errors *)record_copy(arena, &output_errors_type, &found);
    return true;
}

static bool explain_something(const struct output_errors *errors)
{
    return errors->setup || (errors->cause && !errors->cause_is_old);
}

void log_errors_add_output(const char *path, struct error_search search, struct arena *arena,
                           struct output_errors *errors)
{
    struct output_errors found;
    if (explain_something(errors) || !log_errors_read(path, 0, search, arena, &found) ||
        (errors->last_line && !explain_something(&found)))
        return;
    /* Nothing tells which of the two files was written last. */
    found.cause_is_doubtful |= errors->last_line != NULL;
    found.path = path;
    *errors = found;
}
