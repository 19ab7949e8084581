/* files.h: reading and writing whole files, and making folders. After a failure, errno still holds the
 * cause. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <sys/types.h>

#define AUTO_CLOSE CLEANUP(fd_close)

/* Closes *fd unless it is negative, and sets it to -1. It leaves errno as it was. */
void fd_close(int *fd);
bool fd_write_all(int fd, const void *data, size_t size);
/* Appends all that is left to read. Fails with ERR_TOO_LARGE if there is more than `max_bytes`. `name` is
 * used in messages. */
bool fd_read_all(int fd, const char *name, size_t max_bytes, struct buffer *out, struct error *err);

bool file_read(const char *path, size_t max_bytes, struct buffer *out, struct error *err);
/* Replaces the file atomically: after a crash, it has either all of its old content or all of the new. */
bool file_replace(const char *path, struct bytes content, mode_t mode, struct error *err);
/* Makes the folder and any missing parents. */
bool folder_make(const char *path, mode_t mode, struct error *err);
/* Whether the path is on NFS, Lustre or another file system that several hosts may mount. Set
 * ROTA_NETWORK_FS=1 for such a file system that is not recognised. */
bool folder_is_networked(const char *path);
