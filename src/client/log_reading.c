#include "client/log_reading.h"

#include "os/users.h"
#include "wire/log_file.h"

#include <string.h>
#include <unistd.h>

/* Reads the file that `known` describes from this host. Returns NULL if that cannot be done. */
static struct log_piece *read_here(const struct log_piece *known, const struct log_request *request,
                                   struct arena *arena)
{
    struct log_piece *piece = arena_new(arena, struct log_piece);
    *piece = (struct log_piece){ known->node, known->path, .attempt = known->attempt, .state = known->state };
    return log_file_read(request, arena, piece, &(struct error){ 0 }) && piece->exists ? piece : NULL;
}

/* A spot node or a nest may be gone for good, while the user's own file is still on this host. */
static const struct log_piece *read_without_node(const struct job *job, const struct log_request *request,
                                                 struct arena *arena)
{
    if (!job->allocation || !job_state_is_final(job->state) || job->spec->uid != geteuid())
        return NULL;
    struct path_facts facts = { user_name(arena, job->spec->uid),
                                job->allocation->node_allocs.items[0].node };
    const char *path = output_path_expand(arena, output_path_pattern(job, request->stream),
                                          job->spec->work_dir, job, &facts);
    return read_here(&(struct log_piece){ facts.node, path, .attempt = job->attempt, .state = job->state },
                     request, arena);
}

/* The same path may name another file here, as it does in /tmp, so the two are compared. A file that is
 * still growing passes at the first piece during which it has stood still. */
static void look_for_same_file(struct log_reading *reading, const struct log_request *request,
                               const struct log_piece *answer, struct arena *arena)
{
    const struct log_piece *here = read_here(answer, request, arena);
    if (here && here->file_size == answer->file_size && here->modified_ms == answer->modified_ms &&
        here->data.size == answer->data.size &&
        !memcmp(here->data.data, answer->data.data, here->data.size)) {
        struct log_piece facts = *answer;
        facts.data = (struct bytes){ 0 };
        reading->also_here = record_copy(&reading->arena, &log_piece_type, &facts);
    }
}

const struct log_piece *log_reading_fetch(struct log_reading *reading, uint64_t offset, uint32_t max_bytes,
                                          struct arena *arena, struct error *err)
{
    struct log_request request = { { reading->job->id }, reading->stream, (int64_t)offset, max_bytes };
    /* The end always comes from the node, because a shared file system may show it late on this host. */
    const struct log_piece *known = reading->also_here;
    if (known && offset + max_bytes < known->file_size) {
        struct log_piece *piece = read_here(known, &request, arena);
        if (piece && piece->file_size >= known->file_size)
            return piece;
    }
    const struct log_piece *answer = client_read_log(reading->client, &request, arena, err);
    if (!answer)
        return err->code == ERR_NODE_STATE ? read_without_node(reading->job, &request, arena) : NULL;
    reading->also_here = NULL;
    if (answer->data.size == LOG_PIECE_BYTES)
        look_for_same_file(reading, &request, answer, arena);
    return answer;
}

bool log_reading_find_last_lines(struct log_reading *reading, uint32_t lines, uint64_t size, uint64_t *offset,
                                 struct error *err)
{
    /* A newline in the last byte ends the last line, and does not begin another. */
    for (*offset = size ? size - 1 : 0; *offset;) {
        AUTO_ARENA struct arena arena = { 0 };
        uint32_t length = (uint32_t)MIN(*offset, LOG_PIECE_BYTES);
        *offset -= length;
        const struct log_piece *piece = log_reading_fetch(reading, *offset, length, &arena, err);
        if (!piece)
            return false;
        const char *start = piece->data.data, *newline;
        for (size_t left = piece->data.size; left && (newline = memrchr(start, '\n', left));) {
            left = (size_t)(newline - start);
            if (!--lines) {
                *offset += left + 1;
                return true;
            }
        }
    }
    return true;
}

void log_reading_free(struct log_reading *reading)
{
    arena_free(&reading->arena);
}
