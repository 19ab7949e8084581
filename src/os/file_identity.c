#include "os/file_identity.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* The device's number may change with a reboot, so the identity leaves it out. The birth time, where the file
 * system has one, distinguishes files that reuse an inode. */
struct short_text file_identity(const char *path)
{
    struct statx status;
    if (statx(AT_FDCWD, path, 0, STATX_INO | STATX_BTIME, &status) < 0)
        return (struct short_text){ "" };
    struct statx_timestamp birth =
        status.stx_mask & STATX_BTIME ? status.stx_btime : (struct statx_timestamp){ 0 };
    return short_text_printf("%" PRIx64 ".%" PRIx64 ".%x", (uint64_t)status.stx_ino, (uint64_t)birth.tv_sec,
                             birth.tv_nsec);
}

/* Some clients of a network file system do not see the birth time, so a missing birth time matches any. */
bool file_identity_equal(const char *one, const char *other)
{
    size_t inode_length = strcspn(one, ".");
    if (!inode_length || strncmp(one, other, inode_length + 1) != 0)
        return false;
    return text_equal(one, other) || text_equal(one + inode_length, ".0.0") ||
           text_equal(other + inode_length, ".0.0");
}

bool file_identity_is_gone(const char *path, const char *identity)
{
    struct short_text present = file_identity(path);
    return *present.text ? !file_identity_equal(present.text, identity)
                         : errno == ENOENT || errno == ENOTDIR || errno == ESTALE;
}

bool file_is_same(const char *one_path, const char *other_path)
{
    struct stat one, other;
    return stat(one_path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}
