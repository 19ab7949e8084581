#include "node/common/site_script.h"

#include "os/program.h"
#include "os/spawn.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Slurm runs the matching scripts in reverse alphabetical order, and sites have numbered their scripts to
 * suit. */
bool site_script_list(struct arena *arena, const char *pattern, string_vector *paths, struct error *err)
{
    *paths = (string_vector){ 0 };
    if (!strpbrk(pattern, "*?[")) {
        arena_push(arena, paths, arena_strdup(arena, pattern));
        return true;
    }
    glob_t matches = { 0 };
    int result = glob(pattern, GLOB_ERR | GLOB_MARK, NULL, &matches);
    bool is_listed = !result || result == GLOB_NOMATCH || error_errno(err, "cannot list %s", pattern);
    for (size_t i = matches.gl_pathc; i-- > 0;) {
        const char *path = matches.gl_pathv[i];
        if (path[strlen(path) - 1] != '/')
            arena_push(arena, paths, arena_strdup(arena, path));
    }
    globfree(&matches);
    return is_listed;
}

void site_script_add_variables(struct variables *variables, const struct spool *spool)
{
    struct arena *arena = variables->arena;
    variables_set(variables, "PATH",
                  arena_printf(arena, "%s:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
                               program_commands_folder(arena)));
    variables_set(variables, "ROTA_DIR", spool->cluster_dir);
    variables_set(variables, "SLURMD_NODENAME", spool->node);
}

pid_t site_script_start(const struct site_script *script, const char **environment, struct error *err)
{
    const char *words[] = { script->path, NULL };
    pid_t pid =
        spawn(&(struct spawn){ words, environment, SPAWN_FDS(SPAWN_DEV_NULL, STDERR_FILENO, STDERR_FILENO),
                               .close_other_fds = true, .work_dir = "/", .group = SPAWN_NEW_GROUP },
              err);
    if (pid < 0)
        error_fill_errno(err, "%s cannot be run", script->path);
    return pid;
}

bool site_script_judge(const struct site_script *script, int wait_status, bool was_late, struct error *err)
{
    if (was_late)
        return error_set(err, ERR_TIMEOUT, "%s did not finish within %u s", script->path, script->timeout_s);
    if (WIFSIGNALED(wait_status))
        return error_set(err, ERR_HOOK, "%s was killed by signal %d", script->path, WTERMSIG(wait_status));
    return !WEXITSTATUS(wait_status) ||
           error_set(err, ERR_HOOK, "%s exited with status %d", script->path, WEXITSTATUS(wait_status));
}
