#include "node/common/site_script.h"

#include "os/program.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Slurm runs them in reverse alphabetical order, and sites have numbered theirs to suit. */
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
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    posix_spawn_file_actions_addchdir_np(&actions, "/");

    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    pid_t pid;
    const char *words[] = { script->path, NULL };
    errno = posix_spawn(&pid, script->path, &actions, &attributes, (char *const *)words,
                        (char *const *)environment);
    if (errno) {
        error_fill_errno(err, "%s cannot be run", script->path);
        pid = -1;
    }
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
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
