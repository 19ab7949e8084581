#include "os/root_paths.h"

#include "base/text.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_roots(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && status.st_uid == 0 && !S_ISLNK(status.st_mode) &&
           (!(status.st_mode & (S_IWGRP | S_IWOTH)) ||
            (S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX)));
}

bool root_controls_path(struct arena *arena, const char *path)
{
    AUTO_FREE char *here = getcwd(NULL, 0);
    if (!here)
        return false;
    for (char *part = *path == '/' ? arena_strdup(arena, path) : arena_printf(arena, "%s/%s", here, path);
         is_roots(part); part = dirname(part)) {
        if (!part[strspn(part, "/")])
            return true;
    }
    return false;
}
