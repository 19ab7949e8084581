/* The tasks of an array start in any order and on any node, so only the file itself can tell them whether it
 * has been emptied. An extended attribute of the file holds a mark for each of the arrays that last wrote to
 * it. */
#include "wire/output_file.h"

#include "model/output_path.h"
#include "os/clock.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define MARKS_ATTRIBUTE "user.rota.arrays"

enum {
    MAX_MARKS = 32,
    /* The wait for the lock is limited, since anyone who can read the file can lock it, and must not keep a
     * job from starting. */
    LOCK_TIMEOUT_MS = 5000,
    LOCK_RETRY_MS = 2,
    /* This margin allows for a file server's clock, and for file times in whole seconds. */
    CLOCK_MARGIN_MS = 2000,
};

/* Both members are little-endian. Ids repeat from one cluster to the next, so a mark counts only for an array
 * that was submitted no later than the mark's time. */
struct mark {
    uint64_t array_id, submit_ms;
};

/* The locked byte lies far beyond the data, so that it is not among the bytes that a program locks for
 * itself. */
static bool set_lock(int fd, short type)
{
    return fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = type, .l_start = INT64_MAX - 1, .l_len = 1 }) ==
           0;
}

static void lock(int fd)
{
    int64_t deadline_ms = clock_steady_ms() + LOCK_TIMEOUT_MS;
    while (!set_lock(fd, F_WRLCK) && (errno == EAGAIN || errno == EACCES) && clock_steady_ms() < deadline_ms)
        clock_pause_ms(LOCK_RETRY_MS);
}

/* Marks the file for the job's array, and returns whether the array has not written to the file before. On a
 * file system without extended attributes, this is certain only for a file that is older than the array. */
static bool claim(int fd, const struct job *job, const struct stat *status)
{
    struct mark marks[1 + MAX_MARKS] = { { htole64(job->array_id), htole64((uint64_t)job->submit_ms) } };
    ssize_t size = fgetxattr(fd, MARKS_ATTRIBUTE, marks + 1, MAX_MARKS * sizeof *marks);
    bool is_readable = size >= 0 || errno == ENODATA;
    size_t found = (size_t)MAX(size, 0) / sizeof *marks, kept = 1;
    for (size_t i = 1; i <= found; i++) {
        if (marks[i].array_id != marks[0].array_id)
            marks[kept++] = marks[i];
        else if ((int64_t)le64toh(marks[i].submit_ms) >= job->submit_ms)
            return false;
    }
    bool is_marked =
        is_readable && fsetxattr(fd, MARKS_ATTRIBUTE, marks, MIN(kept, MAX_MARKS) * sizeof *marks, 0) == 0;
    int64_t modified_ms = status->st_mtim.tv_sec * INT64_C(1000) + status->st_mtim.tv_nsec / 1000000;
    /* An unmarked file that changed after the array became eligible may be an earlier array task's
     * replacement, as from `sed -i`, so it is kept. */
    if (!found && modified_ms > maybe_or(job->eligible_ms, job->submit_ms))
        return false;
    return is_marked || modified_ms < job->submit_ms - CLOCK_MARGIN_MS;
}

bool output_file_prepare(int fd, const char *pattern, const struct job *job, bool truncates)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return false;
    if (!S_ISREG(status.st_mode))
        return true;
    if (!output_path_is_shared(pattern, job))
        return !truncates || !status.st_size || ftruncate(fd, 0) == 0;
    /* A requeued array task may be the first to get this far. It does not empty the file, and it marks the
     * file so that no later array task does. */
    bool is_requeued = job->attempt > 1;
    if (!truncates && !is_requeued)
        return true;
    lock(fd);
    bool is_ready =
        fstat(fd, &status) == 0 && (!claim(fd, job, &status) || is_requeued || ftruncate(fd, 0) == 0);
    int cause = errno;
    set_lock(fd, F_UNLCK);
    errno = cause;
    return is_ready;
}
