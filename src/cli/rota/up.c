/* rota up: starts whichever of this machine's daemons is missing. */
#include "base/text.h"
#include "cli/common/logout_notes.h"
#include "cli/rota/join.h"
#include "cli/rota/rota.h"
#include "cluster/cluster_dir.h"
#include "cluster/nest_dir.h"
#include "os/daemon.h"
#include "os/files.h"

#include <unistd.h>

struct request {
    struct up_settings settings;
};

static const struct option_def options[] = {
    ROTA_DIR_OPTION(settings.dir),
    { .name = "config",
      .arg = "FILE",
      OPTION_SETS(request, settings.config_path),
      .help = "a file in slurm.conf syntax" },
    { .name = "local-nodes",
      OPTION_SETS(request, settings.local_nodes),
      .help = "run every configured node on this machine" },
    { .name = "listen",
      .arg = "ADDRESS",
      OPTION_SETS(request, settings.listen),
      .help = "let other machines join: HOST[:PORT], or :PORT for every interface; \"\" stops that" },
    { .name = "advertise",
      .arg = "LIST",
      OPTION_SETS(request, settings.advertise),
      .help = "the address that nodes should dial, one for each controller" },
    { .name = "standby",
      OPTION_SETS(request, settings.standby),
      .help = "share another controller's PostgreSQL database, and take over if that one fails" },
};

static void report_up(const struct invocation *cmd, const struct up_settings *settings,
                      const struct status_reply *status, const string_vector *nodes, bool leads)
{
    size_t warnings = status->config_warnings.count;
    printf("Cluster %s is up in %s, with %zu node%s on this machine.\n", status->cluster_name, settings->dir,
           nodes->count, text_plural(nodes->count));
    if (!leads)
        printf("Its controller stands by, while the one on %s leads.\n", status->host_name);
    else if (settings->listen)
        printf("It listens on %s. To add a machine, run `rota token` here and `rota join TOKEN` there.\n",
               settings->listen);
    else if (!nodes->count)
        puts("The file names no node after this host; to run its nodes here, add --local-nodes.");
    if (status->restore_note)
        puts(status->restore_note);
    else if (status->awaiting_confirmation)
        printf("Nodes and tokens that a restore has shut out: %" PRIu64 ". See `rota confirm`.\n",
               status->awaiting_confirmation);
    if (warnings)
        printf("%zu warning%s about the file; `rota status` lists them.\n", warnings, text_plural(warnings));
    rota_advise_env(cmd->arena, settings->dir);
}

/* A controller opens its port only when it starts, so a changed address needs a restart. If the new
 * controller cannot start, the earlier settings are restored. */
static struct client *ensure_controller(struct arena *arena, const struct up_settings *settings,
                                        struct error *err)
{
    struct up_settings earlier = { .dir = settings->dir };
    bool started;
    if (!settings_load(arena, &earlier, err))
        return NULL;
    bool restarts = daemon_is_running(cluster_controller_pid_path(arena, settings->dir), NULL) &&
                    !(text_equal(earlier.listen, settings->listen) &&
                      text_equal(earlier.advertise, settings->advertise) &&
                      (text_equal(earlier.config_path, settings->config_path) ||
                       !daemons_controller_stands_by(arena, settings->dir)));
    if (restarts && !daemons_stop_controller(arena, settings->dir, err))
        return NULL;
    struct client *client = daemons_ensure_controller(arena, settings, &started, err);
    if (!client && restarts)
        client_close(daemons_ensure_controller(arena, &earlier, &started, &(struct error){ 0 }));
    return client;
}

static bool bring_up_node(const struct invocation *cmd, const struct up_settings *settings, struct error *err)
{
    if (!cluster_dir_is_joined(settings->dir))
        return error_set(
            err, ERR_NO_NODE,
            "this node is no longer in its cluster; `rota join` again, or remove %s to start a cluster here",
            cluster_controllers_path(cmd->arena, settings->dir));
    if (settings->config_path || settings->listen || settings->advertise || settings->local_nodes ||
        settings->standby)
        return error_set(err, ERR_INVALID,
                         "%s is a node of a cluster elsewhere, so only --dir applies; `rota leave` frees it",
                         settings->dir);
    return join_resume(cmd, settings, err);
}

static bool bring_up(const struct invocation *cmd, struct up_settings settings, struct error *err)
{
    struct arena *arena = cmd->arena;
    if (!daemons_prepare_folder(arena, &settings.dir, err) ||
        (settings.config_path && !daemons_make_absolute(arena, &settings.config_path, err)))
        return false;
    if (nest_dir_is_nest(settings.dir))
        return error_set(err, ERR_INVALID, "%s", nest_dir_advice(arena, settings.dir));
    AUTO_CLOSE int lock = daemons_lock(settings.dir);
    if (!settings_load(arena, &settings, err) || !daemons_check_not_hung(arena, settings.dir, err))
        return false;
    if (access(cluster_controllers_path(arena, settings.dir), F_OK) == 0)
        return bring_up_node(cmd, &settings, err);
    if (settings.advertise && !settings.listen)
        return error_set(err, ERR_INVALID,
                         "--advertise needs --listen; to withdraw it, give --advertise \"\"");

    AUTO_CLIENT struct client *client = ensure_controller(arena, &settings, err);
    const struct status_reply *status =
        client ? client_call(client, MSG_GET_STATUS, NULL, MSG_STATUS, arena, err) : NULL;
    bool leads = !daemons_controller_stands_by(arena, settings.dir);
    if (status && leads && !text_equal(status->config_path, settings.config_path))
        status = client_call(client, MSG_RECONFIGURE, &(struct reconfigure_request){ settings.config_path },
                             MSG_STATUS, arena, err);
    string_vector nodes;
    if (!status || !settings_save(arena, &settings, err) ||
        !daemons_ensure_agents(arena, &settings, client, &nodes, err))
        return false;
    report_up(cmd, &settings, status, &nodes, leads);
    if (nodes.count)
        logout_notes_print(arena, settings.dir, nodes.items[0]);
    return true;
}

int rota_up(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Start a cluster, and return when jobs can run. Run again, it starts whichever daemon is missing.",
        OPTION_TABLE(options),
    };
    struct request request = { 0 };
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    return bring_up(cmd, request.settings, &err) ? 0 : command_fail(cmd, VERB_FAILED, "%s", err.text);
}
