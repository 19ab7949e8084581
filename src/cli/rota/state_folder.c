/* Finds and creates the folder in which the daemons keep their state. */
#include "cli/rota/daemons.h"

#include "base/text.h"
#include "cluster/cluster_dir.h"
#include "os/files.h"

#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool daemons_make_absolute(struct arena *arena, const char **path, struct error *err)
{
    char here[PATH_MAX];
    if (!**path || strchr(*path, '\n'))
        return error_set(err, ERR_INVALID, "a path may not be empty or hold a line break; give another");
    if (**path != '/' && !getcwd(here, sizeof here))
        return error_errno(err, "cannot tell the current folder");
    if (**path != '/')
        *path = arena_printf(arena, "%s/%s", here, text_or(text_after(*path, "./"), *path));
    return true;
}

/* The folder's owner and mode are checked, because whoever can write in the folder can make the daemons
 * write anywhere. */
static bool prepare_folder(struct arena *arena, const char *dir, struct error *err)
{
    bool for_everyone = geteuid() == 0;
    struct stat status;
    if (!folder_make(dirname(arena_strdup(arena, dir)), 0755, err) || !folder_make(dir, 0700, err))
        return error_set(err, err->code, "%s; choose another folder with --dir", err->text);
    if (stat(dir, &status) < 0 || status.st_uid != geteuid() || (status.st_mode & S_IWOTH))
        return error_set(err, ERR_PERMISSION,
                         "%s is another user's, or anyone can write there; choose a folder of "
                         "your own with --dir",
                         dir);
    return !for_everyone || chmod(dir, (status.st_mode & ALLPERMS) | S_IXGRP | S_IXOTH) == 0 ||
           error_errno(err, "cannot open %s to the cluster's users", dir);
}

const char *daemons_own_node_name(struct arena *arena)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    host[strcspn(host, ".")] = '\0';
    return node_name_check(host, &(struct error){ 0 }) ? arena_strdup(arena, host) : "localhost";
}

bool daemons_locate(struct arena *arena, const char **dir, struct error *err)
{
    *dir = text_or(*dir, cluster_dir_default(arena));
    return daemons_make_absolute(arena, dir, err);
}

bool daemons_prepare_folder(struct arena *arena, const char **dir, struct error *err)
{
    return daemons_locate(arena, dir, err) && prepare_folder(arena, *dir, err);
}
