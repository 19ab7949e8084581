/* rota join and rota leave. The agent does the joining itself, since this program has no TLS. */
#include "cli/rota/join.h"

#include "base/size.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "cli/common/logout_notes.h"
#include "cli/rota/rota.h"
#include "cluster/cluster_dir.h"
#include "os/clock.h"
#include "os/daemon.h"
#include "os/files.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

struct request {
    struct up_settings settings;
    bool login, foreground, force;
};

static bool set_end(const struct option_call *call, struct error *err)
{
    int64_t now_s = clock_wall_ms() / 1000, end_s;
    uint32_t given_s;
    if (*call->value == '@' && number_parse_u32(call->value + 1, &given_s))
        end_s = given_s;
    else if (!timestamp_parse(call->value, now_s, false, &end_s, err))
        return error_wrap(err, "--end");
    ((struct request *)call->target)->settings.end = arena_printf(call->arena, "%" PRId64, end_s);
    return end_s > now_s ||
           error_set(err, ERR_INVALID, "--end %.40s has passed; give a later time", call->value);
}

static bool set_notice(const struct option_call *call, struct error *err)
{
    ((struct request *)call->target)->settings.notice = call->value;
    return (*call->value && !strchr(call->value, '\n')) ||
           error_set(err, ERR_SYNTAX, "--notice takes one line of shell; put more in a script");
}

static const struct option_def join_options[] = {
    ROTA_DIR_OPTION(settings.dir),
    { .name = "name",
      .arg = "NODE",
      OPTION_SETS(request, settings.node),
      .help = "its name, if not the host's" },
    { .name = "login", OPTION_SETS(request, login), .help = "run no jobs here, only users' commands" },
    { .name = "cpus",
      .arg = "COUNT",
      OPTION_SETS(request, settings.cpus),
      .help = "offer this many CPUs, rather than those found" },
    { .name = "mem",
      .arg = "SIZE",
      OPTION_SETS(request, settings.memory),
      .help = "offer this much memory, such as 64G" },
    { .name = "gres",
      .arg = "LIST",
      OPTION_SETS(request, settings.gres),
      .help = "offer these, such as gpu:a100:2" },
    { .name = "features",
      .arg = "LIST",
      OPTION_SETS(request, settings.features),
      .help = "words that jobs can ask for with --constraint" },
    { .name = "foreground", OPTION_SETS(request, foreground), .help = "become the agent, and log to stderr" },
    { .name = "transient",
      OPTION_SETS(request, settings.transient),
      .help = "take SIGTERM as notice: warn the jobs here, have them requeued, and leave the cluster" },
    { .name = "notice",
      .arg = "COMMAND",
      .apply = set_notice,
      .help = "also take notice when this succeeds; it is run every 2 seconds" },
    { .name = "end",
      .arg = "TIME",
      .apply = set_end,
      .help = "be gone by then: now+2hours, a date, or @SECONDS since 1970" },
    { .name = "grace",
      .arg = "SECONDS",
      OPTION_SETS(request, settings.grace),
      .help = "how long jobs may checkpoint after notice; 20 by default" },
};

static const struct option_def leave_options[] = {
    ROTA_DIR_OPTION(settings.dir),
    { .name = "force",
      OPTION_SETS(request, force),
      .help = "even if jobs run here, or the controller cannot be reached" },
};

static const struct agent_status *ask_status(struct arena *arena, const char *dir, struct error *err)
{
    AUTO_CLIENT struct client *client = client_open_now(dir, err);
    return daemons_ask_proxy(client, arena, err);
}

static bool report(const struct invocation *cmd, const char *dir, struct error *err)
{
    const struct agent_status *status = ask_status(cmd->arena, dir, err);
    if (!status)
        return false;
    if (status->problem)
        command_note(cmd, "node %s cannot reach its controller (%s); it keeps trying", status->node,
                     status->problem);
    else
        printf("This machine is %s node %s of the cluster at %s.\n", role_name(status->role), status->node,
               status->controller);
    if (!status->problem)
        logout_notes_print(cmd->arena, dir, status->node);
    rota_advise_env(cmd->arena, dir);
    return true;
}

bool join_resume(const struct invocation *cmd, const struct up_settings *settings, struct error *err)
{
    return daemons_ensure_joined_agent(cmd->arena, settings, NULL, err) &&
           settings_save(cmd->arena, settings, err) && report(cmd, settings->dir, err);
}

/* Jobs outlive their agent, so one that has died is started again to learn what still runs. */
bool join_stop(struct arena *arena, const struct up_settings *settings, const struct agent_stop *stop,
               struct error *err)
{
    if (!daemons_ensure_joined_agent(arena, settings, NULL, err))
        return !cluster_dir_is_joined(settings->dir) && daemons_await_all(arena, settings->dir, err);
    AUTO_CLIENT struct client *client = client_open_now(settings->dir, err);
    return client && client_call(client, MSG_STOP_AGENT, stop, MSG_DONE, arena, err) &&
           daemons_await_all(arena, settings->dir, err);
}

/* A command line is there for every user to see, so the token may come by two other ways. */
static const char *find_token(const struct invocation *cmd, struct error *err)
{
    const char *token = cmd->words.count ? cmd->words.items[0] : getenv(TOKEN_VARIABLE);
    AUTO_BUFFER struct buffer input = { 0 };
    if (!token || cmd->words.count > 1) {
        error_fill(err, ERR_SYNTAX, "give one token, which `rota token` prints on the controller's host");
        return NULL;
    }
    if (!text_equal(token, "-"))
        return arena_strdup(cmd->arena, token);
    return fd_read_all(STDIN_FILENO, "the token", MIB, &input, err)
               ? arena_strdup(cmd->arena, buffer_text(&input))
               : NULL;
}

/* Joining twice is no error, so that a provisioning script can be run again. */
static bool check_same_node(const struct agent_status *present, const struct request *request,
                            const char *token, struct error *err)
{
    bool same = !present->problem && !request->foreground && strstr(token, present->controller) &&
                text_equal(present->node, request->settings.node) &&
                request->login == (present->role == ROLE_LOGIN);
    return same ||
           error_set(err, ERR_BUSY,
                     "%s is in use by %s node %s of the cluster at %s; run `rota leave` first, or give "
                     "another --dir",
                     request->settings.dir, role_name(present->role), present->node, present->controller);
}

/* An agent may not yet have heard that its node was removed, so a request is sent all the way to the
 * controller. */
static const struct agent_status *ask_present_agent(struct arena *arena, const char *dir, struct error *err)
{
    AUTO_CLIENT struct client *client = client_open_now(dir, err);
    const struct agent_status *status = daemons_ask_proxy(client, arena, err);
    if (!status || status->problem || client_call(client, MSG_GET_STATUS, NULL, MSG_STATUS, arena, err))
        return status;
    struct agent_status *with_problem = arena_copy(arena, status, sizeof *status);
    with_problem->problem = arena_strdup(arena, err->text);
    with_problem->problem_code = err->code;
    const struct agent_status *again = ask_status(arena, dir, err);
    return !again || again->problem ? again : with_problem;
}

static bool offers_same_hardware(const struct up_settings *one, const struct up_settings *other)
{
    return text_equal(one->cpus, other->cpus) && text_equal(one->memory, other->memory) &&
           text_equal(one->gres, other->gres) && text_equal(one->features, other->features);
}

/* Any signal but SIGKILL might be taken as notice, and the jobs are to run on. If the new settings are
 * refused, the node goes on with the old ones. */
static bool restart_agent(struct arena *arena, const struct up_settings *earlier,
                          const struct up_settings *settings, struct error *err)
{
    if (!daemons_end_agent(arena, settings, SIGKILL, err))
        return false;
    if (daemons_ensure_joined_agent(arena, settings, NULL, err))
        return settings_save(arena, settings, err);
    daemons_ensure_joined_agent(arena, earlier, NULL, &(struct error){ 0 });
    return false;
}

static bool join(const struct invocation *cmd, struct request *request, struct error *err)
{
    struct arena *arena = cmd->arena;
    struct up_settings *settings = &request->settings;
    const char *token = find_token(cmd, err), *role = role_name(request->login ? ROLE_LOGIN : ROLE_COMPUTE);
    if (!token || !daemons_prepare_folder(arena, &settings->dir, err))
        return false;
    AUTO_CLOSE int lock = daemons_lock(settings->dir);
    if (access(cluster_store_path(arena, settings->dir), F_OK) == 0 ||
        daemon_is_running(cluster_controller_pid_path(arena, settings->dir), NULL))
        return error_set(err, ERR_BUSY,
                         "%s holds a cluster of its own; give the node another folder with --dir",
                         settings->dir);
    /* Only the name outlasts a new join. */
    struct up_settings earlier = { .dir = settings->dir, .node = settings->node };
    if (!settings_load(arena, &earlier, err) || !node_name_check(earlier.node, err))
        return false;
    settings->node = earlier.node;
    const struct agent_status *present = ask_present_agent(arena, settings->dir, err);
    bool is_removed = !present || present->problem_code == ERR_NO_NODE;
    bool is_shut_out =
        present && present->problem_code == ERR_NO_CLUSTER && text_equal(present->node, settings->node);
    if (!is_removed && !is_shut_out)
        return check_same_node(present, request, token, err) &&
               (offers_same_hardware(&earlier, settings) || restart_agent(arena, &earlier, settings, err)) &&
               report(cmd, settings->dir, err);
    /* The agent of a removed node is ending its jobs, and then goes. One that a restore has shut out is
     * killed, since any other signal might be taken as notice, and its jobs are to run on. */
    if (!daemons_end_agent(arena, settings, is_shut_out ? SIGKILL : 0, err))
        return false;
    setenv(TOKEN_VARIABLE, token, true);
    if (request->foreground)
        return settings_save(arena, settings, err) && daemons_become_agent(arena, settings, role, err);
    return daemons_ensure_joined_agent(arena, settings, role, err) && settings_save(arena, settings, err) &&
           report(cmd, settings->dir, err);
}

int rota_join(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Make this machine a node of the cluster that printed the token. \"-\" reads the token from stdin, "
        "and "
        "with none it is taken from " TOKEN_VARIABLE ". After a reboot, `rota up` is enough.",
        OPTION_TABLE(join_options),
        "TOKEN",
    };
    struct request request = { 0 };
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    return join(cmd, &request, &err) ? 0 : command_fail(cmd, VERB_FAILED, "%s", err.text);
}

static bool leave(const struct invocation *cmd, struct request *request, struct error *err)
{
    struct arena *arena = cmd->arena;
    struct up_settings *settings = &request->settings;
    if (!daemons_locate(arena, &settings->dir, err))
        return false;
    AUTO_CLOSE int lock = daemons_lock(settings->dir);
    if (!cluster_dir_is_joined(settings->dir))
        return error_set(err, ERR_NO_CLUSTER,
                         "%s has not joined a cluster; name the node's folder with --dir", settings->dir);
    if (!settings_load(arena, settings, err))
        return false;
    /* The agent of a clone, or of a node that was removed, is turned away and gives up its certificate. */
    if (!daemons_ensure_joined_agent(arena, settings, NULL, err) &&
        daemons_await_all(arena, settings->dir, &(struct error){ 0 }) &&
        !cluster_dir_is_joined(settings->dir)) {
        unlink(cluster_controllers_path(arena, settings->dir));
        printf("This folder has given up its certificate. It was no longer part of the cluster: %s.\n",
               err->text);
        return true;
    }
    const struct agent_status *status = ask_status(arena, settings->dir, err);
    if (cluster_dir_is_joined(settings->dir) &&
        !join_stop(arena, settings, &(struct agent_stop){ request->force, true }, err))
        return false;
    unlink(cluster_controllers_path(arena, settings->dir));
    printf("Node %s has left the cluster.\n", settings->node);
    if (status && status->problem)
        printf("The controller may not have heard; there, run: rota remove %s\n", settings->node);
    return true;
}

int rota_leave(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Take this machine out of the cluster that it joined, and give up its certificate.",
        OPTION_TABLE(leave_options)
    };
    struct request request = { 0 };
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    return leave(cmd, &request, &err) ? 0 : command_fail(cmd, VERB_FAILED, "%s", err.text);
}
