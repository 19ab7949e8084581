/* Manages a nest's state folder. The folder passes from one allocation and host to the next, and commands
 * can read it in between. */
#include "cli/rota/nest/internal.h"
#include "cli/rota/nest/nest.h"

#include "base/size.h"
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
    POLL_MS = 200,
};

/* A nest that is starting touches this file, to make commands let go of the folder. */
#define WANTED_NAME "wanted"
#define NODES_NAME "nodes.conf"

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
 * of nest.pid decides whether the claim is stale. Returns the other host that uses the folder, or NULL. */
static const char *user_elsewhere(struct arena *arena, const char *dir)
{
    const char *host = cluster_other_host(arena, dir);
    return host && seconds_since_touched(path_in(arena, dir, "nest.pid")) < ABANDONED_S ? host : NULL;
}

static bool clear_stale_claim(struct arena *arena, const char *dir, struct error *err)
{
    const char *host = user_elsewhere(arena, dir);
    if (host)
        return error_set(err, ERR_BUSY, "a nest on %s is using %s; give another --dir", host, dir);
    if (cluster_other_host(arena, dir))
        unlink(path_in(arena, dir, "host"));
    return true;
}

/* The allocation took time in the queue, so it is worth waiting for a claim that may prove stale. */
int nest_folder_lock(struct arena *arena, const char *dir)
{
    const char *wanted = path_in(arena, dir, WANTED_NAME);
    if (!nest_dir_is_nest(dir))
        return daemons_lock(dir);
    file_replace(wanted, (struct bytes){ "", 0 }, 0600, &(struct error){ 0 });
    int lock = daemons_lock(dir);
    for (int waited_ms = 0; user_elsewhere(arena, dir) && waited_ms <= 1000 * ABANDONED_S;
         waited_ms += POLL_MS)
        clock_pause_ms(POLL_MS);
    unlink(wanted);
    return lock;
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

const char *nest_folder_users_config(struct arena *arena, const char *dir)
{
    AUTO_BUFFER struct buffer text = { 0 };
    file_read(path_in(arena, dir, NEST_CONFIG_NAME), MIB, &text, &(struct error){ 0 });
    string_vector lines = text_split(arena, text.data, "\n");
    vector_each (line, &lines) {
        if (text_after(*line, "Include "))
            return text_after(*line, "Include ");
    }
    return NULL;
}

bool nest_folder_note_nodes(struct arena *arena, const char *dir, const node_vector *nodes, struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };
    buffer_add(&text, "# The nodes of the last allocation.\nInclude " NEST_CONFIG_NAME "\n");
    vector_each (node, nodes) {
        const struct hardware *hardware = &node->hardware;
        buffer_printf(&text, "NodeName=%s CPUs=%u RealMemory=%" PRIu64, node->name, hardware->cpus,
                      hardware->memory_bytes / MIB);
        vector_each (gres, &hardware->gres)
            buffer_printf(&text, "%s%s%s%s:%" PRIu64, gres == hardware->gres.items ? " Gres=" : ",",
                          gres->name, gres->type ? ":" : "", text_or(gres->type, ""), gres->count);
        buffer_add(&text, "\n");
    }
    return file_replace(path_in(arena, dir, NODES_NAME), buffer_bytes(&text), 0600, err);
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
    struct up_settings settings = *(const struct up_settings *)context;
    const char *wanted = path_in(&arena, settings.dir, WANTED_NAME);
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
    /* A command such as `sbatch --wait` would otherwise keep out the nest that it waits for. */
    while (is_open && children_await(1000) != SIGTERM && seconds_since_touched(wanted) > ABANDONED_S)
        nest_folder_renew(settings.dir);
    nest_folder_release(&arena, settings.dir);
    return is_open;
}

static bool is_verb(const struct invocation *cmd, const char *verbs)
{
    return text_equal(cmd->name, "rota") && cmd->words.count && text_list_has(verbs, cmd->words.items[0]);
}

static bool opens_closed_nest(const struct invocation *cmd)
{
    return is_verb(cmd, "why,usage,logs,report,confirm,rerun") ||
           text_list_has("sacct,seff,sreport,squeue,sinfo,sbatch,scancel,scontrol,"
                         "qacct,qstat,qhost,pbsnodes,qsub,qalter,qhold,qrls,qdel",
                         cmd->name);
}

const char *nest_needing_controller(const struct invocation *cmd)
{
    const char *dir = getenv("ROTA_DIR");
    /* Most commands come from inside a running nest, and they return here at little cost. */
    if (!dir || !*dir || text_equal(getenv("ROTA_NEST"), dir) || !opens_closed_nest(cmd) ||
        !nest_dir_is_nest(dir) || user_elsewhere(cmd->arena, dir))
        return NULL;
    return dir;
}

int nest_run_with_controller(struct invocation *cmd, int (*command)(struct invocation *cmd))
{
    struct arena *arena = cmd->arena;
    const char *dir = nest_needing_controller(cmd);
    struct error err;
    if (!dir)
        return command(cmd);
    if (!daemons_locate(arena, &dir, &err))
        return command_fail(cmd, 1, "%s", err.text);
    /* Jobs are checked against the last nodes. `rota why` knows a closed nest by its having no nodes. */
    bool has_nodes = !is_verb(cmd, "why") && holds(arena, dir, NODES_NAME);
    struct up_settings settings = { dir, path_in(arena, dir, has_nodes ? NODES_NAME : NEST_CONFIG_NAME) };
    pid_t supervisor = supervisor_start(serve_closed_nest, &settings, &err);
    if (!supervisor)
        return command_fail(cmd, 1, "%s", err.text);
    int status = command(cmd);
    fflush(stdout);
    supervisor_stop(&supervisor);
    return status;
}
