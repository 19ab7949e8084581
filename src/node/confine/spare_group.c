#include "node/confine/spare_group.h"

#include "node/common/kernel_file.h"
#include "os/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* The peaks of kernel memory and of swap are not reset, so they must be too small to matter. */
    MAX_PEAK_BYTES = 4 << 20,
    /* What earlier jobs left, such as the cache of their output, counts against the next job's limit. */
    MAX_INHERITED_BYTES = 1 << 20,
    MIN_LIMIT_PER_INHERITED = 64,
};

static bool has_subgroups(int fd)
{
    struct stat status;
    return fstat(fd, &status) < 0 || status.st_nlink > 2;
}

bool spare_group_keep(struct spare_group *spare, struct cgroup *group, uint64_t limit_bytes,
                      const struct usage *usage)
{
    const struct cgroup_paths *paths = &group->paths;
    int *fd = paths->memory ? &group->memory_fd : &group->unified_fd;
    if (!paths->memory == !paths->unified || paths->devices || has_subgroups(*fd))
        return false;
    bool is_small = !usage->oom_kills && usage->memory_with_cache_bytes <= MAX_PEAK_BYTES;
    *spare = (struct spare_group){ xstrdup(text_or(paths->memory, paths->unified)), *fd, limit_bytes,
                                   .is_reusable = paths->memory && is_small };
    *fd = -1;
    fd_close(&group->memory_fd);
    return true;
}

/* A reset lowers the peak to what is charged now. Returns that figure, or UINT64_MAX on failure. */
static uint64_t reset_peak(int group_fd)
{
    AUTO_CLOSE int fd = openat(group_fd, "memory.max_usage_in_bytes", O_RDWR | O_CLOEXEC);
    struct kernel_text peak;
    return fd >= 0 && write(fd, "0", 1) == 1 && kernel_file_reread(fd, &peak) ? strtoull(peak.text, NULL, 10)
                                                                              : UINT64_MAX;
}

bool spare_group_take(struct spare_group *spare, struct cgroup *group, uint64_t limit_bytes)
{
    if (!spare->path || !spare->is_reusable || spare->limit_bytes != limit_bytes)
        return false;
    uint64_t inherited_bytes = reset_peak(spare->fd);
    if (inherited_bytes > MAX_INHERITED_BYTES ||
        (limit_bytes && inherited_bytes > limit_bytes / MIN_LIMIT_PER_INHERITED) ||
        rename(spare->path, group->paths.memory) < 0)
        return false;
    group->memory_fd = spare->fd;
    group->inherited_bytes = inherited_bytes;
    free(spare->path);
    spare->path = NULL;
    return true;
}

void spare_group_remove(struct spare_group *spare)
{
    if (!spare->path)
        return;
    fd_close(&spare->fd);
    rmdir(spare->path);
    free(spare->path);
    spare->path = NULL;
}

void spare_group_remove_unless_reusable(struct spare_group *spare)
{
    if (!spare->is_reusable)
        spare_group_remove(spare);
}
