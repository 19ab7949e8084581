#include "wire/saved_exits.h"

#include "base/size.h"
#include "os/clock.h"
#include "os/files.h"
#include "wire/message.h"

#include <sys/stat.h>

#define MAX_FILE_BYTES (256 * MIB)

void saved_exits_add(struct buffer *content, const struct run_exit *exit)
{
    message_encode(MSG_RUN_EXIT, exit, content);
}

run_exit_vector saved_exits_read(struct arena *arena, const char *path)
{
    run_exit_vector exits = { 0 };
    AUTO_BUFFER struct buffer content = { 0 };
    struct error ignored;
    struct stat status;
    if (stat(path, &status) < 0 || !file_read(path, MAX_FILE_BYTES, &content, &ignored))
        return exits;
    int64_t age_ms =
        MAX(clock_wall_ms() - 1000 * status.st_mtim.tv_sec - status.st_mtim.tv_nsec / 1000000, 0);
    struct frame_header header;
    for (size_t at = FRAME_HEADER_BYTES; at <= content.size; at += header.body_size + FRAME_HEADER_BYTES) {
        if (!message_read_header(content.data + at - FRAME_HEADER_BYTES, &header, &ignored) ||
            header.kind != MSG_RUN_EXIT || header.body_size > content.size - at)
            break;
        struct run_exit *exit = codec_decode(
            message_codec(MSG_RUN_EXIT), (struct bytes){ content.data + at, header.body_size }, arena, NULL);
        if (!exit)
            break;
        exit->ended_ago_ms += age_ms;
        arena_push(arena, &exits, *exit);
    }
    return exits;
}
