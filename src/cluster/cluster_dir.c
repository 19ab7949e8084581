#include "cluster/cluster_dir.h"

#include "base/text.h"
#include "os/file_identity.h"
#include "os/users.h"

#include <limits.h>
#include <unistd.h>

static const char *named_dir(void)
{
    const char *dir = getenv("ROTA_DIR");
    return dir && *dir ? dir : NULL;
}

static const char *own_dir(struct arena *arena)
{
    if (geteuid() == 0)
        return CLUSTER_SYSTEM_DIR;
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (state && *state == '/')
        return arena_printf(arena, "%s/rota", state);
    if (!home || !*home)
        home = text_or(user_home(arena, geteuid()), "");
    return arena_printf(arena, "%s/.local/state/rota", home);
}

const char *cluster_dir_default(struct arena *arena)
{
    return named_dir() ? named_dir() : own_dir(arena);
}

string_vector cluster_dir_candidates(struct arena *arena)
{
    string_vector dirs = { 0 };
    arena_push(arena, &dirs, cluster_dir_default(arena));
    if (!named_dir() && geteuid() != 0)
        arena_push(arena, &dirs, CLUSTER_SYSTEM_DIR);
    return dirs;
}

const char *cluster_store_path(struct arena *arena, const char *dir)
{
    return arena_printf(arena, "%s/rota.db", dir);
}

const char *cluster_socket_path(struct arena *arena, const char *dir)
{
    return arena_printf(arena, "%s/local/rota.sock", dir);
}

const char *cluster_controller_pid_path(struct arena *arena, const char *dir)
{
    return arena_printf(arena, "%s/controller.pid", dir);
}

const char *cluster_agent_pid_path(struct arena *arena, const char *dir, const char *node)
{
    return arena_printf(arena, "%s/agent-%s.pid", dir, node);
}

const char *cluster_credentials_path(struct arena *arena, const char *dir)
{
    return arena_printf(arena, "%s/node.pem", dir);
}

const char *cluster_controllers_path(struct arena *arena, const char *dir)
{
    return arena_printf(arena, "%s/controllers", dir);
}

bool cluster_dir_is_joined(const char *dir)
{
    AUTO_ARENA struct arena arena = { 0 };
    return access(cluster_credentials_path(&arena, dir), F_OK) == 0;
}

const char *cluster_controller_host_dir(struct arena *arena, const char *dir)
{
    return arena_printf(arena, "%s/deputy", dir);
}

const char *cluster_local_dir(struct arena *arena, const char *dir)
{
    return arena_printf(arena, "%s/local", dir);
}

/* MPI launchers copy the environment to other hosts, where the same path is another folder. */
static const char *stamp_prefix(struct arena *arena, const char *dir)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    return arena_printf(arena, "%s:%s:", host, dir);
}

const char *cluster_dir_stamp(struct arena *arena, const char *dir)
{
    return arena_printf(arena, "%s%s", stamp_prefix(arena, dir),
                        file_identity(cluster_local_dir(arena, dir)).text);
}

bool cluster_dir_was_outlived(const char *dir)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *stamp = getenv(STAMP_VARIABLE);
    const char *identity = stamp ? text_after(stamp, stamp_prefix(&arena, dir)) : NULL;
    return identity && file_identity_is_gone(cluster_local_dir(&arena, dir), identity);
}
