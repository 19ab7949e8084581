#include "os/program.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *library_path;

void program_become_library(const char *path)
{
    library_path = realpath(path, NULL);
    library_path = library_path ? library_path : xstrdup(path);
}

bool program_is_library(void)
{
    return library_path;
}

/* If /proc cannot be read, the result is the most private umask. */
static uint32_t umask_from_proc(void)
{
    uint32_t mask = S_IRWXG | S_IRWXO;
    FILE *status = fopen("/proc/thread-self/status", "re");
    if (!status)
        return mask;
    for (char line[128]; fgets(line, sizeof line, status);) {
        if (strncmp(line, "Umask:", strlen("Umask:")) == 0) {
            mask = (uint32_t)strtoul(line + strlen("Umask:"), NULL, 8);
            break;
        }
    }
    fclose(status);
    return mask;
}

/* The quick way to read the umask changes it for a moment, in which another thread might make a file. */
uint32_t program_umask(void)
{
    if (library_path)
        return umask_from_proc();
    mode_t mask = umask(0);
    umask(mask);
    return mask;
}

/* Every program and library is one folder below the root, in bin/, libexec/ or lib/. */
static const char *tree_root(struct arena *arena)
{
    if (library_path)
        return dirname(dirname(arena_strdup(arena, library_path)));
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path);
    return length > 0 ? dirname(dirname(arena_copy(arena, path, (size_t)length))) : ".";
}

const char *program_commands_folder(struct arena *arena)
{
    return arena_printf(arena, "%s/bin", tree_root(arena));
}

const char *program_helper_path(struct arena *arena, const char *name)
{
    return arena_printf(arena, "%s/libexec/%s", tree_root(arena), name);
}
