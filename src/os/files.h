/* files.h: whole files and folders. On failure errno still holds the cause. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <sys/types.h>

#define AUTO_CLOSE CLEANUP(fd_close)

/* Closes *fd unless it is negative, and makes it so. Keeps errno. */
void fd_close(int *fd);
bool fd_write_all(int fd, const void *data, size_t size);
/* Appends all that is left to read. More than `most` bytes is ERR_TOO_LARGE. `name` is for messages. */
bool fd_read_all(int fd, const char *name, size_t max_bytes, struct buffer *out, struct error *err);

bool file_read(const char *path, size_t max_bytes, struct buffer *out, struct error *err);
/* After a crash the file is wholly old or wholly new. */
bool file_replace(const char *path, struct bytes content, mode_t mode, struct error *err);
/* Makes the folder and any missing parents. */
bool folder_make(const char *path, mode_t mode, struct error *err);
/* Whether the path is on NFS, Lustre or another file system that several hosts may mount.
 * ROTA_NETWORK_FS=1 says so for one that is not recognised. */
bool folder_is_networked(const char *path);
