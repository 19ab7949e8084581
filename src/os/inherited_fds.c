#include "os/inherited_fds.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

void inherited_fds_close_from(int first)
{
#ifdef SYS_close_range
    /* Linux has this call since 5.9. Listing the descriptors in /proc is far slower. */
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
#endif
    close(first); /* This leaves room for the folder's descriptor, even if the table was full. */
    int folder = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[2048];
    for (long size; (size = syscall(SYS_getdents64, folder, entries, sizeof entries));) {
        if (size < 0)
            abort();
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            int fd = (int)strtol(entry->d_name, NULL, 10);
            if (entry->d_name[0] != '.' && fd >= first && fd != folder)
                close(fd);
            at += entry->d_reclen;
        }
    }
    close(folder);
}
