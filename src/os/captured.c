#include "os/captured.h"

#include "base/number.h"
#include "os/clock.h"
#include "os/spawn.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The file cannot be limited by giving it a fixed size in advance, since some programs, such as gawk, switch
 * their streams to appending. */
int captured_open(void)
{
    return memfd_create("output", MFD_CLOEXEC | MFD_ALLOW_SEALING);
}

static size_t size_of(int fd)
{
    struct stat facts;
    return fstat(fd, &facts) == 0 ? (size_t)facts.st_size : 0;
}

void captured_limit(int fd, size_t max_bytes)
{
    if (size_of(fd) >= max_bytes)
        fcntl(fd, F_ADD_SEALS, F_SEAL_GROW);
}

const char *captured_read(struct arena *arena, int fd, size_t max_bytes)
{
    captured_limit(fd, 0);
    size_t size = size_of(fd);
    size = size < max_bytes ? size : max_bytes;
    char *text = arena_alloc(arena, size + 1);
    size_t length = pread(fd, text, size, 0) > 0 ? strlen(text) : 0;
    while (length && text[length - 1] == '\n')
        text[--length] = '\0';
    return text;
}

bool captured_await(pid_t pid, int64_t timeout_ms, const int fds[2], size_t max_bytes, int *status)
{
    enum {
        MAX_CHECK_INTERVAL_MS = 20
    };
    int64_t start_ms = clock_steady_ms(), waited_ms = 0;
    while (!spawn_await(pid, MIN(1 + waited_ms / 10, MAX_CHECK_INTERVAL_MS), status)) {
        captured_limit(fds[0], max_bytes);
        captured_limit(fds[1], max_bytes);
        waited_ms = clock_steady_ms() - start_ms;
        if (waited_ms >= timeout_ms)
            return false;
    }
    return true;
}
