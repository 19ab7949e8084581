#include "node/exec/streams.h"

#include "base/text.h"
#include "model/output_path.h"
#include "os/files.h"
#include "wire/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

/* Output files are always opened for appending, so that a job and its steps can share a file. */
#define OUTPUT_FLAGS (O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC)

struct stream_paths streams_locate(struct arena *arena, const struct job *job, const char *user,
                                   const char *node)
{
    struct path_facts facts = { .user = user, .node = node };
    const char *folder = job->spec->work_dir;
    return (struct stream_paths){
        .in = output_path_expand(arena, output_path_pattern(job, STREAM_IN), folder, job, &facts),
        .out = output_path_expand(arena, output_path_pattern(job, STREAM_OUT), folder, job, &facts),
        .err = output_path_expand(arena, output_path_pattern(job, STREAM_ERR), folder, job, &facts),
    };
}

bool streams_open_output(const struct output_target *target, int stream_fd, struct error *err)
{
    const char *path = target->path;
    AUTO_CLOSE int fd = open(path, OUTPUT_FLAGS | O_CREAT, 0666);
    if (fd < 0 && errno == ENOENT) {
        AUTO_FREE char *copy = xstrdup(path);
        if (!folder_make(dirname(copy), 0777, err))
            return error_wrap(err, "cannot open %s for output", path);
        fd = open(path, OUTPUT_FLAGS | O_CREAT, 0666);
    }
    return (fd >= 0 && output_file_prepare(fd, target->pattern, target->job, target->truncates) &&
            dup2(fd, stream_fd) >= 0) ||
           error_errno(err, "cannot open %s for output", path);
}

bool streams_open_input(const char *path, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    return (fd >= 0 && dup2(fd, STDIN_FILENO) >= 0) || error_errno(err, "cannot open %s for input", path);
}

static bool wants_empty_files(const struct job *job)
{
    enum open_mode mode = job->spec->open_mode;
    return mode == OPEN_TRUNCATE || (mode == OPEN_DEFAULT && job->attempt <= 1);
}

bool streams_open(const struct stream_paths *paths, const struct job *job, struct error *err)
{
    bool truncates = wants_empty_files(job);
    struct output_target out = { paths->out, output_path_pattern(job, STREAM_OUT), job, truncates };
    struct output_target errors = { paths->err, output_path_pattern(job, STREAM_ERR), job, truncates };
    if (!streams_open_output(&out, STDOUT_FILENO, err))
        return false;
    if (text_equal(paths->err, paths->out))
        dup2(STDOUT_FILENO, STDERR_FILENO);
    else if (!streams_open_output(&errors, STDERR_FILENO, err))
        return false;
    return streams_open_input(paths->in, err);
}

static bool is_null_device(const char *path)
{
    return text_equal(path, "/dev/null");
}

static bool is_unshared(const char *path, const struct job *job, enum stream stream)
{
    return is_null_device(path) || !output_path_is_shared(output_path_pattern(job, stream), job);
}

bool streams_are_plain(const struct stream_paths *paths, const struct job *job)
{
    return is_null_device(paths->in) && is_unshared(paths->out, job, STREAM_OUT) &&
           (text_equal(paths->err, paths->out) || is_unshared(paths->err, job, STREAM_ERR));
}

static bool open_as(const char *path, int flags, int stream_fd)
{
    AUTO_CLOSE int fd = open(path, flags, 0666);
    return fd >= 0 && dup2(fd, stream_fd) >= 0;
}

/* A named pipe is left unopened, because its reader would see the end of its input if the start were then
 * repeated. */
static bool open_plain_output(const char *path, bool truncates, int stream_fd)
{
    struct stat status = { 0 };
    if (!is_null_device(path) && stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return false;
    return open_as(path, OUTPUT_FLAGS | O_CREAT | (truncates && status.st_size ? O_TRUNC : 0), stream_fd);
}

bool streams_open_plain(const struct stream_paths *paths, const struct job *job)
{
    bool truncates = wants_empty_files(job);
    return open_plain_output(paths->out, truncates, STDOUT_FILENO) &&
           (text_equal(paths->err, paths->out) ? dup2(STDOUT_FILENO, STDERR_FILENO) >= 0
                                               : open_plain_output(paths->err, truncates, STDERR_FILENO)) &&
           open_as(paths->in, O_RDONLY | O_NOCTTY | O_CLOEXEC, STDIN_FILENO);
}

void streams_note(const struct stream_paths *paths, bool may_create, const char *line)
{
    AUTO_CLOSE int fd = open(paths->err, OUTPUT_FLAGS | O_NONBLOCK | (may_create ? O_CREAT : 0), 0666);
    AUTO_BUFFER struct buffer text = { 0 };
    text_append_printable(&text, line);
    buffer_add(&text, "\n");
    if (fd >= 0)
        fd_write_all(fd, text.data, text.size);
}
