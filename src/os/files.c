#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

void fd_close(int *fd)
{
    int cause = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = cause;
}

bool fd_write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)data + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written < 0 ? 0 : (size_t)written;
    }
    return true;
}

bool fd_read_all(int fd, const char *name, size_t max_bytes, struct buffer *out, struct error *err)
{
    enum {
        CHUNK = 16384
    };
    for (size_t total = 0; total <= max_bytes;) {
        ssize_t got = read(fd, buffer_reserve(out, CHUNK), CHUNK);
        if (got == 0)
            return true;
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return error_errno(err, "cannot read %s", name);
        buffer_resize(out, out->size + (size_t)got);
        total += (size_t)got;
    }
    errno = EFBIG;
    return error_set(err, ERR_TOO_LARGE, "%s is longer than the limit of %zu bytes", name, max_bytes);
}

bool file_read(const char *path, size_t max_bytes, struct buffer *out, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot open %s", path);
    return fd_read_all(fd, path, max_bytes, out, err);
}

bool file_replace(const char *path, struct bytes content, mode_t mode, struct error *err)
{
    AUTO_FREE char *draft = xasprintf("%s.XXXXXX", path);
    AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot write %s", path);
    if (fchmod(fd, mode) < 0 || !fd_write_all(fd, content.data, content.size) || fsync(fd) < 0 ||
        rename(draft, path) < 0) {
        int cause = errno;
        unlink(draft);
        errno = cause;
        return error_errno(err, "cannot write %s", path);
    }
    AUTO_CLOSE int folder = open(dirname(draft), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0)
        fsync(folder);
    return true;
}

bool folder_make(const char *path, mode_t mode, struct error *err)
{
    AUTO_FREE char *partial = xstrdup(path);
    for (char *slash = partial; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(partial, mode); /* If a failure here matters, the last mkdir fails too and says why. */
        *slash = '/';
    }
    struct stat status;
    if (mkdir(path, mode) < 0 && errno != EEXIST)
        return error_errno(err, "cannot make the folder %s", path);
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return true;
    errno = ENOTDIR;
    return error_errno(err, "cannot make the folder %s", path);
}

bool folder_is_networked(const char *path)
{
    static const uint32_t magic_numbers[] = {
        0x6969,     /* NFS */
        0x0bd00bd0, /* Lustre */
        0x47504653, /* GPFS */
        0x19830326, /* BeeGFS */
        0x00c36400, /* Ceph */
        0xaad7aaea, /* PanFS */
        0x5346414f, /* AFS */
        0x6b414653, /* kAFS */
        0xff534d42, /* CIFS */
        0xfe534d42, /* SMB2 */
        0x01021997, /* 9P */
        0x18031977, /* Weka */
        0x65735546, /* FUSE, behind which may be any network file system */
    };
    const char *forced = getenv("ROTA_NETWORK_FS");
    if (forced && strcmp(forced, "1") == 0)
        return true;
    struct statfs status;
    if (statfs(path, &status) < 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(magic_numbers); i++) {
        if ((uint32_t)status.f_type == magic_numbers[i])
            return true;
    }
    return false;
}
