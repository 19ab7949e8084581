#include "wire/log_file.h"

#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t start_of(int64_t offset, uint64_t size)
{
    if (offset >= 0)
        return (uint64_t)offset <= size ? (uint64_t)offset : 0;
    return size - MIN(-(uint64_t)offset, size);
}

bool log_file_read(const struct log_request *request, struct arena *arena, struct log_piece *piece,
                   struct error *err)
{
    /* Merely opening a pipe or a device can disturb the job, so the kind of file is checked first. */
    struct stat status;
    if (stat(piece->path, &status) < 0)
        return errno == ENOENT || error_errno(err, "cannot read %s on %s", piece->path, piece->node);
    if (!S_ISREG(status.st_mode))
        return error_set(err, ERR_UNSUPPORTED,
                         "its output goes to %s, which is not a file; give it one with --output",
                         piece->path);
    AUTO_CLOSE int fd = open(piece->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0)
        return error_errno(err, "cannot read %s on %s", piece->path, piece->node);

    piece->exists = true;
    piece->modified_ms = status.st_mtim.tv_sec * INT64_C(1000) + status.st_mtim.tv_nsec / 1000000;
    piece->file_size = (uint64_t)status.st_size;
    piece->offset = start_of(request->offset, piece->file_size);
    uint64_t limit = request->max_bytes ? MIN(request->max_bytes, LOG_PIECE_BYTES) : LOG_PIECE_BYTES;
    size_t wanted = MIN(limit, piece->file_size - piece->offset);
    char *data = arena_alloc(arena, wanted + 1);
    ssize_t got = pread(fd, data, wanted, (off_t)piece->offset);
    piece->data = (struct bytes){ data, (size_t)MAX(got, 0) };
    return got >= 0 || error_errno(err, "cannot read %s on %s", piece->path, piece->node);
}
