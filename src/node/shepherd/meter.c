#include "node/shepherd/meter.h"

#include "base/size.h"
#include "os/files.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct io_counts {
    uint64_t read_bytes, write_bytes;
    size_t text_size;
};

void meter_open(struct meter *meter)
{
    *meter = (struct meter){
        .process_io_fd = open("/proc/self/io", O_RDONLY | O_CLOEXEC),
        .thread_io_fd = open("/proc/thread-self/io", O_RDONLY | O_CLOEXEC),
    };
}

static uint64_t microseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_usec;
}

void meter_add(struct meter *meter, const struct rusage *child)
{
    meter->usage.user_us += microseconds(child->ru_utime);
    meter->usage.system_us += microseconds(child->ru_stime);
    meter->usage.max_rss_bytes = MAX(meter->usage.max_rss_bytes, (uint64_t)child->ru_maxrss * KIB);
}

static bool scan_count(const char *text, const char *label, uint64_t *count)
{
    const char *at = strstr(text, label);
    if (!at)
        return false;
    at += strlen(label);
    return number_scan(&at, UINT64_MAX, count);
}

static bool read_counts(int fd, struct io_counts *counts)
{
    char text[256] = "";
    ssize_t size = pread(fd, text, sizeof text - 1, 0);
    counts->text_size = (size_t)size;
    return scan_count(text, "rchar: ", &counts->read_bytes) &&
           scan_count(text, "wchar: ", &counts->write_bytes);
}

struct usage meter_take(struct meter *meter)
{
    struct usage usage = meter->usage;
    meter->usage = (struct usage){ 0 };
    /* The process's counts take in its reaped children, and the thread's do not. */
    struct io_counts own, all;
    if (read_counts(meter->thread_io_fd, &own) && read_counts(meter->process_io_fd, &all)) {
        usage.read_bytes = all.read_bytes - own.read_bytes - own.text_size - meter->read_bytes;
        usage.write_bytes = all.write_bytes - own.write_bytes - meter->write_bytes;
        meter->read_bytes += usage.read_bytes;
        meter->write_bytes += usage.write_bytes;
    }
    return usage;
}

void meter_close(struct meter *meter)
{
    fd_close(&meter->process_io_fd);
    fd_close(&meter->thread_io_fd);
}
