/* rota up and rota down. */
#include "base/text.h"
#include "cli/rota/daemons.h"
#include "cli/rota/rota.h"
#include "os/files.h"
#include "os/program.h"
#include "wire/cluster_dir.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct request {
    const char *dir, *config_path;
    bool local_nodes, cancel;
};

#define DIR_OPTION                                                             \
    {                                                                          \
        .name = "dir", .arg = "FOLDER", OPTION_SETS(request, dir),             \
        .help = "the cluster's state; by default ROTA_DIR, or the usual place" \
    }

static const struct option_def up_options[] = {
    DIR_OPTION,
    { .name = "config",
      .arg = "FILE",
      OPTION_SETS(request, config_path),
      .help = "a file in slurm.conf syntax" },
    { .name = "local-nodes",
      OPTION_SETS(request, local_nodes),
      .help = "run every configured node on this machine" },
};

static const struct option_def down_options[] = {
    DIR_OPTION,
    { .name = "cancel", OPTION_SETS(request, cancel), .help = "first cancel every job, running or waiting" },
};

/* Without following a last link, so that the admin can point that at another file. */
static bool make_absolute(struct arena *arena, const char **path, struct error *err)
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

/* Whoever can write in the folder can make the daemons write anywhere. */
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

static const char *own_node_name(struct arena *arena)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    host[strcspn(host, ".")] = '\0';
    return node_name_check(host, &(struct error){ 0 }) ? arena_strdup(arena, host) : "localhost";
}

static bool commands_are_on_path(struct arena *arena)
{
    string_vector folders = text_split(arena, getenv("PATH"), ":");
    return strings_contain(&folders, program_commands_folder(arena));
}

static void report_up(const struct invocation *run, const char *dir, const struct status_reply *status,
                      const string_vector *nodes)
{
    struct arena *arena = run->arena;
    size_t warnings = status->config_warnings.count;
    printf("Cluster %s is up in %s, with %zu node%s on this machine.\n", status->cluster_name, dir,
           nodes->count, text_plural(nodes->count));
    if (!nodes->count)
        puts("The file names no node after this host; to run its nodes here, add --local-nodes.");
    if (warnings)
        printf("%zu setting%s in the file will have no effect; `rota status` lists them.\n", warnings,
               text_plural(warnings));
    bool found_anyway = text_equal(dir, cluster_dir_default(arena));
    if (!found_anyway || !commands_are_on_path(arena))
        printf("For sbatch and the other commands: eval \"$(%s env%s%s)\"\n",
               rota_shell_word(arena, arena_printf(arena, "%s/rota", program_commands_folder(arena))),
               found_anyway ? "" : " --dir ", found_anyway ? "" : rota_shell_word(arena, dir));
}

static bool bring_up(const struct invocation *run, struct request *request, struct error *err)
{
    struct arena *arena = run->arena;
    struct up_settings settings = { .dir = text_or(request->dir, cluster_dir_default(arena)),
                                    .local_nodes = request->local_nodes,
                                    .node = own_node_name(arena) };
    if (!make_absolute(arena, &settings.dir, err) || !prepare_folder(arena, settings.dir, err) ||
        (request->config_path && !make_absolute(arena, &request->config_path, err)))
        return false;
    AUTO_CLOSE int lock = daemons_lock(settings.dir);
    if (!settings_load(arena, &settings, err))
        return false;
    settings.config_path = text_or(request->config_path, settings.config_path);

    bool started;
    AUTO_CLIENT struct client *client = daemons_ensure_controller(arena, &settings, &started, err);
    const struct status_reply *status =
        client ? client_call(client, MSG_GET_STATUS, NULL, MSG_STATUS, arena, err) : NULL;
    if (status && !text_equal(status->config_path, settings.config_path))
        status = client_call(client, MSG_RECONFIGURE, &(struct reconfigure_request){ settings.config_path },
                             MSG_STATUS, arena, err);
    string_vector nodes;
    if (!status || !settings_save(arena, &settings, err) ||
        !daemons_ensure_agents(arena, &settings, client, &nodes, err))
        return false;
    report_up(run, settings.dir, status, &nodes);
    return true;
}

int rota_up(struct invocation *run)
{
    static const struct verb_usage usage = {
        "Start a cluster, and return when jobs can run. Run again, it starts whichever daemon is missing.",
        OPTION_TABLE(up_options),
    };
    struct request request = { 0 };
    struct error err;
    int status;
    if (!rota_parse(run, &usage, &request, &status))
        return status;
    return bring_up(run, &request, &err) ? 0 : command_fail(run, 1, "%s", err.text);
}

/* Jobs outlive the daemons, so after a crash those are started again to learn what still runs. */
static bool ask_to_stop(struct arena *arena, struct up_settings *settings, bool cancel, struct error *err)
{
    AUTO_CLIENT struct client *client = client_open(settings->dir, err);
    bool started;
    string_vector nodes;
    if (!settings_load(arena, settings, err) ||
        (!client && !(client = daemons_ensure_controller(arena, settings, &started, err))))
        return false;
    const struct status_reply *status = client_call(client, MSG_GET_STATUS, NULL, MSG_STATUS, arena, err);
    return status && (!status->running_jobs || daemons_ensure_agents(arena, settings, client, &nodes, err)) &&
           client_call(client, MSG_SHUTDOWN, &(struct shutdown_request){ cancel }, MSG_DONE, arena, err);
}

static bool bring_down(struct arena *arena, const struct request *request, struct error *err)
{
    struct up_settings settings = { .dir = text_or(request->dir, cluster_dir_default(arena)),
                                    .node = own_node_name(arena) };
    if (!make_absolute(arena, &settings.dir, err))
        return false;
    AUTO_CLOSE int lock = daemons_lock(settings.dir);
    if (lock < 0 && errno == EACCES)
        return error_set(err, ERR_PERMISSION, "the cluster in %s is another user's; ask them to stop it",
                         settings.dir);
    bool was_up = daemons_left_behind(arena, settings.dir);
    if ((was_up && !ask_to_stop(arena, &settings, request->cancel, err)) ||
        !daemons_stop(arena, settings.dir, err))
        return false;
    if (was_up)
        printf("The cluster in %s is down.\n", settings.dir);
    else
        printf("No cluster is running in %s; `rota up` starts one.\n", settings.dir);
    return true;
}

int rota_down(struct invocation *run)
{
    static const struct verb_usage usage = {
        "Stop the cluster's daemons. Waiting jobs and the history are kept. While jobs run, it refuses.",
        OPTION_TABLE(down_options),
    };
    struct request request = { 0 };
    struct error err;
    int status;
    if (!rota_parse(run, &usage, &request, &status))
        return status;
    return bring_down(run->arena, &request, &err) ? 0 : command_fail(run, 1, "%s", err.text);
}
