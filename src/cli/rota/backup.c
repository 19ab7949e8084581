/* rota backup and rota restore. They run rota-store to do the copying, because this program links no
 * database library. */
#include "base/text.h"
#include "cli/rota/daemons.h"
#include "cli/rota/rota.h"
#include "cluster/cluster_dir.h"
#include "cluster/nest_dir.h"
#include "os/daemon.h"
#include "os/files.h"
#include "os/program.h"
#include "os/spawn.h"
#include "wire/maintenance_requests.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct request {
    const char *dir, *config_path;
};

static const struct option_def options[] = {
    ROTA_DIR_OPTION(dir),
    { .name = "config",
      .arg = "FILE",
      OPTION_SETS(request, config_path),
      .help = "where StateDatabase is set, if not in the file that `rota up` last had" },
};

/* Returns false if the verb should now return *status. */
static bool read_request(struct invocation *cmd, const char *summary, struct up_settings *settings,
                         int *status)
{
    struct request request = { 0 };
    struct error err;
    if (!verb_parse(cmd, &(struct verb_usage){ summary, OPTION_TABLE(options), "FILE" }, &request, status))
        return false;
    *settings = (struct up_settings){ .dir = text_or(request.dir, cluster_dir_default(cmd->arena)) };
    if (cmd->words.count != 1)
        *status = command_fail(cmd, VERB_MISUSED, "name one file, as in `%s cluster.backup`", cmd->name);
    else
        *status =
            settings_load(cmd->arena, settings, &err) ? 0 : command_fail(cmd, VERB_FAILED, "%s", err.text);
    settings->config_path = text_or(request.config_path, settings->config_path);
    return !*status;
}

static int run_copier(const struct invocation *cmd, const char *verb, const struct up_settings *settings,
                      const char *file)
{
    const char *words[] = { program_helper_path(cmd->arena, "rota-store"),
                            verb,
                            settings->dir,
                            text_or(settings->config_path, ""),
                            file,
                            NULL };
    pid_t child = spawn(&(struct spawn){ words, .signals = SPAWN_KEEP_IGNORED }, &(struct error){ 0 });
    if (child < 0)
        return command_fail(cmd, VERB_FAILED, "cannot run %s: %s; install rota again", words[0],
                            strerror(errno));
    int status = W_EXITCODE(1, 0);
    spawn_await(child, SPAWN_NO_TIMEOUT, &status);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

/* On a network file system the controller locks other readers out of its database, so the controller must
 * make the copy itself. */
static bool store_is_shut(struct arena *arena, const char *dir)
{
    return folder_is_networked(dir) && access(cluster_store_path(arena, dir), F_OK) == 0 &&
           daemon_is_running(cluster_controller_pid_path(arena, dir), NULL);
}

static int ask_controller(const struct invocation *cmd, const char *dir, const char *path)
{
    struct error err;
    AUTO_CLIENT struct client *client = client_open(dir, &err);
    bool done = client && client_call(client, MSG_BACK_UP, &(struct backup_request){ path }, MSG_DONE,
                                      cmd->arena, &err);
    return done ? 0 : command_fail(cmd, VERB_FAILED, "%s", err.text);
}

int rota_backup(struct invocation *cmd)
{
    struct up_settings settings;
    int status;
    if (!read_request(cmd,
                      "Copies the cluster's jobs, history, accounts and keys into a new file, while it runs.",
                      &settings, &status))
        return status;
    const char *file = cmd->words.items[0];
    if (access(file, F_OK) == 0)
        return command_fail(cmd, VERB_FAILED, "%s exists already; choose another name", file);
    /* The copy is written under a temporary name, so that its real name appears only when the copy is
     * complete. */
    char *partial = arena_printf(cmd->arena, "%s.partial-XXXXXX", file);
    AUTO_CLOSE int fd = mkstemp(partial);
    AUTO_FREE char *path = fd < 0 ? NULL : realpath(partial, NULL);
    if (!path)
        return command_fail(cmd, VERB_FAILED, "cannot write %s: %s; choose another place", file,
                            strerror(errno));
    status = store_is_shut(cmd->arena, settings.dir) ? ask_controller(cmd, settings.dir, path)
                                                     : run_copier(cmd, "backup", &settings, path);
    if (!status && rename(path, file) < 0)
        status = command_fail(cmd, VERB_FAILED, "cannot write %s: %s", file, strerror(errno));
    if (status)
        unlink(path);
    return status;
}

int rota_restore(struct invocation *cmd)
{
    struct up_settings settings;
    struct error err;
    int status;
    if (!read_request(
            cmd, "Fills an empty store from a backup, or a PostgreSQL database from a cluster's rota.db.",
            &settings, &status))
        return status;
    if (!daemons_prepare_folder(cmd->arena, &settings.dir, &err))
        return command_fail(cmd, VERB_FAILED, "%s", err.text);
    status = run_copier(cmd, "restore", &settings, cmd->words.items[0]);
    if (!status && nest_dir_is_nest(settings.dir))
        printf("Next: %s.\n", nest_dir_advice(cmd->arena, settings.dir));
    else if (!status)
        printf("Next, start the cluster with `rota up --dir %s`, and the options that it had.\n",
               settings.dir);
    return status;
}
