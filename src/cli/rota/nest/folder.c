/* Manages a nest's state folder. The folder passes from one allocation and host to the next, and commands
 * can read it in between. */
#include "cli/rota/nest/internal.h"
#include "cli/rota/nest/nest.h"

#include "base/text.h"
#include "cluster/cluster_claim.h"
#include "cluster/cluster_dir.h"
#include "cluster/nest_dir.h"
#include "os/clock.h"
#include "os/daemon.h"
#include "os/files.h"

#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    /* A supervisor that has not touched nest.pid for this long is taken to be dead. */
    ABANDONED_S = 30,
};

static const char *path_in(struct arena *arena, const char *dir, const char *name)
{
    return arena_printf(arena, "%s/%s", dir, name);
}

static bool holds(struct arena *arena, const char *dir, const char *name)
{
    return access(path_in(arena, dir, name), F_OK) == 0;
}

static int64_t seconds_since_touched(const char *path)
{
    struct stat status;
    return stat(path, &status) < 0 ? INT64_MAX : clock_wall_ms() / 1000 - status.st_mtime;
}

/* A nest that was killed leaves its host's claim behind. Locks cannot be trusted between hosts, so the age
 * of nest.pid decides whether the claim is stale. */
static bool clear_stale_claim(struct arena *arena, const char *dir, struct error *err)
{
    char ours[HOST_NAME_MAX + 1] = "", theirs[HOST_NAME_MAX + 1] = "";
    const char *claim = path_in(arena, dir, "host");
    gethostname(ours, sizeof ours - 1);
    if (readlink(claim, theirs, sizeof theirs - 1) < 0 || text_equal(ours, theirs))
        return true;
    int64_t age_s = seconds_since_touched(path_in(arena, dir, "nest.pid"));
    if (age_s < ABANDONED_S)
        return error_set(
            err, ERR_BUSY,
            "a nest on %s is using %s; work there, or if it has just been killed, try again in %d "
            "seconds",
            theirs, dir, ABANDONED_S);
    unlink(claim);
    return true;
}

bool nest_folder_claim(struct arena *arena, const char *dir, struct error *err)
{
    if (!nest_dir_is_nest(dir) && (holds(arena, dir, "rota.db") || cluster_dir_is_joined(dir)))
        return error_set(err, ERR_BUSY, "%s holds a cluster that is not a nest; give another --dir", dir);
    if (!clear_stale_claim(arena, dir, err))
        return false;
    if (daemon_claim_pid_file(path_in(arena, dir, "nest.pid"), err))
        return true;
    return err->code == ERR_BUSY &&
           error_set(err, ERR_BUSY, "another nest is using %s; give another --dir", dir);
}

void nest_folder_renew(const char *dir)
{
    AUTO_ARENA struct arena arena = { 0 };
    utimes(path_in(&arena, dir, "nest.pid"), NULL);
}

const char *nest_folder_configure(struct arena *arena, const char *dir, const char *users_config, bool leases,
                                  struct error *err)
{
    const char *path = path_in(arena, dir, NEST_CONFIG_NAME);
    AUTO_BUFFER struct buffer text = { 0 };
    buffer_add(
        &text,
        "# Written by each rota nest. Give it settings of your own with --config.\nClusterName=nest\n");
    if (users_config)
        buffer_printf(&text, "Include %s\n", users_config);
    if (!leases)
        buffer_add(&text, "SlurmdTimeout=0\n");
    return file_replace(path, buffer_bytes(&text), 0600, err) ? path : NULL;
}

void nest_folder_drop_local_part(struct arena *arena, const char *dir)
{
    char on_this_host[PATH_MAX] = "";
    const char *local = cluster_local_dir(arena, dir);
    if (readlink(local, on_this_host, sizeof on_this_host - 1) > 0 &&
        text_after(on_this_host, "/var/tmp/rota-")) {
        children_remove_tree(on_this_host);
        unlink(local);
    }
}

void nest_folder_release(struct arena *arena, const char *dir)
{
    if (!daemons_stop_controller(arena, dir, &(struct error){ 0 }))
        return;
    cluster_release(dir);
    nest_folder_drop_local_part(arena, dir);
    unlink(path_in(arena, dir, "nest.pid"));
}

/* Runs a controller for a nest that has ended. The lock makes other such commands, and a new nest, wait
 * until this controller has stopped. */
static bool serve_closed_nest(void *context, int *ready_fd, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct up_settings settings = { .dir = context,
                                    .config_path = path_in(&arena, context, NEST_CONFIG_NAME) };
    AUTO_CLOSE int lock = daemons_lock(settings.dir);
    if (daemon_is_running(cluster_controller_pid_path(&arena, settings.dir), NULL) ||
        daemon_is_running(path_in(&arena, settings.dir, "nest.pid"), NULL)) {
        daemon_report_start(ready_fd, NULL);
        return true;
    }
    if (!nest_folder_claim(&arena, settings.dir, err))
        return false;
    struct client *client = daemons_ensure_controller(&arena, &settings, &(bool){ false }, err);
    bool is_open = client;
    client_close(client);
    if (is_open)
        daemon_report_start(ready_fd, NULL);
    while (is_open && children_await(1000) != SIGTERM)
        nest_folder_renew(settings.dir);
    nest_folder_release(&arena, settings.dir);
    return is_open;
}

static bool queries_jobs(const struct invocation *cmd)
{
    if (text_equal(cmd->name, "rota"))
        return cmd->words.count && text_list_has("why,usage,logs,report,confirm", cmd->words.items[0]);
    return text_list_has("sacct,seff,sreport,squeue,scancel,scontrol,qacct,qstat,qdel", cmd->name);
}

int nest_run_with_controller(struct invocation *cmd, int (*command)(struct invocation *cmd))
{
    struct arena *arena = cmd->arena;
    const char *dir = getenv("ROTA_DIR");
    struct error err;
    /* Most commands come from inside a running nest, and they return here at little cost. */
    if (!dir || !*dir || !queries_jobs(cmd) || !nest_dir_is_nest(dir) || text_equal(getenv("ROTA_NEST"), dir))
        return command(cmd);
    pid_t supervisor = daemons_locate(arena, &dir, &err)
                           ? supervisor_start(serve_closed_nest, arena_strdup(arena, dir), &err)
                           : 0;
    if (!supervisor)
        return command_fail(cmd, 1, "%s", err.text);
    int status = command(cmd);
    fflush(stdout);
    supervisor_stop(&supervisor);
    return status;
}
