#include "os/program.h"

#include <libgen.h>
#include <limits.h>
#include <unistd.h>

/* Every program is one folder below the root, in bin/ or libexec/. */
static const char *tree_root(struct arena *arena)
{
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
